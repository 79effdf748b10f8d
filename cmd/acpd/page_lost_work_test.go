package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"

	"github.com/chromedp/chromedp"

	"acpd/kernel"
)

func pageHoldsTheQueueOnStop(p *tab) {
	p.begin("text Working\nhang\n\ntext Second done.")
	p.click(".composer textarea", "")
	p.write("Start.")
	p.doubleClick("button", "Send", `document.querySelector(".message.agent") !== null`)
	for _, text := range []string{"First.", "Second."} {
		p.prompt(text)
		p.see(".queue", text)
	}
	p.wantTexts(".queue .badge", "Queued", "Queued") // the second click has not stopped the turn
	p.click("button", "Stop")
	p.wantTexts(".queue .badge", "Held", "Held")
	p.doubleClick(".queue li:first-child button", "Remove", `document.querySelectorAll(".queue li").length === 1`)
	p.click(".queue button", "Run")
	p.finish("Second done.")
}

func pageHoldsAPromptWhileItIsEdited(p *tab) {
	p.begin("text Working\nhang\n\ntext First done.\n\ntext Second done.")
	p.prompt("Start.")
	p.see(".message.agent", "Working")
	for _, text := range []string{"First.", "Second."} {
		p.prompt(text)
		p.see(".queue", text)
	}
	p.click(".queue li:first-child button", "Edit")
	p.see("dialog", "Edit the queued prompt")
	p.model.Release()
	p.miss("button", "Stop")
	p.replace("dialog textarea", "Edited.")
	p.click("dialog button", "Save")
	p.finish("Second done.")
	p.wantTexts(".message", "Start.", "Working", "Edited.", "First done.", "Second.", "Second done.")
}

func pageReturnsAStalledPrompt(p *tab) {
	p.begin("")
	evaluate[bool](p, `WebSocket.prototype.send = () => {}, true`)
	p.prompt("Not delivered.")
	p.see(".composer .sending", "Sending: Not delivered.")
	p.do(chromedp.Reload())
	await[bool](p, `document.querySelector(".composer textarea")?.value === "Not delivered."`)
}

func pageSignsOutEveryTab(p *tab) {
	p.begin("")
	sibling := p.openSibling()
	sibling.choose("Settings", "Sign out")
	sibling.see(".login", "acpd serve token")
	p.bringToFront()
	p.see(".login", "acpd serve token")
	await[bool](p, `localStorage.getItem("acpd.token") === null && !document.querySelector(".sidebar")`)
}

func pageKeepsTheCanvasTextOfBothTabs(p *tab) {
	p.serve("")
	var canvas struct{ CanvasID string }
	p.server.Post(p.T, "_acpd/canvases/new", params{"cwd": p.site.Work, "title": "Notes"}, &canvas)
	p.enter(p.server.URL)
	evaluate[bool](p, fmt.Sprintf(`location.hash = "#/canvas/%s", true`, canvas.CanvasID))
	p.see(".stage", "An empty canvas")
	sibling := p.openSibling()
	sibling.see(".stage", "An empty canvas")
	p.server.Stop()
	for index, tab := range []*tab{p, sibling} {
		tab.bringToFront()
		tab.click(".stage button", "Text")
		tab.write(fmt.Sprint("From tab ", index))
	}
	p.do(chromedp.Navigate("about:blank"))
	sibling.do(chromedp.Navigate("about:blank"))
	p.server.Restart()
	p.bringToFront()
	p.do(chromedp.Navigate(p.server.URL + "/#/canvas/" + canvas.CanvasID))
	await[bool](p, `[...document.querySelectorAll(".stage textarea")].map((text) => text.value).sort().join() === "From tab 0,From tab 1"`)
}

func pageListsARenamedSessionAfterARestart(p *tab) {
	p.begin("")
	p.server.Post(p.T, "session/set_title", params{"sessionId": evaluate[string](p, `location.hash.split("/")[2]`), "title": "Planned"}, nil)
	p.click(".composer textarea", "")
	p.write("A draft.")
	p.do(chromedp.Navigate("about:blank"))
	p.server.Stop()
	p.server.Restart()
	p.enter(p.server.URL)
	p.click(".sidebar a", "Planned")
	await[bool](p, `document.querySelector(".composer textarea")?.value === "A draft."`)
}

func pageMergesAnAutomationEdit(p *tab) {
	p.serve("")
	stored := params{"name": "nightly", "prompt": "Old.", "cron": "0 0 1 1 *", "cwd": p.site.Work}
	p.server.Post(p.T, "_acpd/automations/add", stored, nil)
	p.enter(p.server.URL)
	evaluate[bool](p, `location.hash = "#/automation/nightly", true`)
	p.choose("Actions for nightly", "Edit…")
	p.replace("[name=cron]", "0 0 2 1 *")
	stored["prompt"], stored["mode"], stored["cron"] = "Newer.", "plan", "0 0 3 1 *"
	p.server.Post(p.T, "_acpd/automations/replace", stored, nil)
	p.click("dialog button", "Save")
	p.see("dialog .problem", "changed elsewhere too: cron")
	p.click("dialog button", "Save")
	p.miss("dialog", "")
	var result struct{ Automations []kernel.AutomationStatus }
	p.server.Post(p.T, "_acpd/automations/list", params{}, &result)
	if a := result.Automations[0]; a.Prompt != "Newer." || a.Mode != "plan" || a.Cron != "0 0 2 1 *" {
		p.Errorf("the automation is %+v", a)
	}
}

func pageSendsOnlyTheTypedAnswer(p *tab) {
	p.begin(`call ask_user {"questions":[{"question":"Database?","options":["SQLite","MySQL"]},{"question":"Name?"}]}` + "\n\ntext Noted.")
	p.prompt("Ask.")
	p.click(".question label", "SQLite")
	p.replace("[name=q1_other]", "DuckDB")
	p.press("\r")
	p.write("orders")
	p.press("\r")
	p.finish("Noted.")
	if result := p.model.Await(2).Last(); result != "Q: Database?\nA: DuckDB\nQ: Name?\nA: orders" {
		p.Errorf("the model got %q", result)
	}
}

func pageShowsTrueDiffLines(p *tab) {
	filler := strings.Repeat(strings.Repeat("x", 20)+"\n", 11)
	p.site.WriteFile("large.txt", strings.Repeat("old\n"+filler, 149)+"last\n")
	p.begin(`call edit_file {"file_path":"large.txt","old_string":"last","new_string":"LAST"}

call edit_file {"file_path":"large.txt","old_string":"old","new_string":"new","replace_all":true}

text Done.`)
	p.prompt("Edit.")
	p.wantTexts("ins.row i:nth-child(2)", "1789")
	p.click(".question button.primary", "Allow")
	p.see(".stat", "+149")
	p.click(".question button.primary", "Allow")
	p.finish("Done.")
}

func pageReturnsTheImageOfARewoundPrompt(p *tab) {
	var picture bytes.Buffer
	must(p.T, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
	p.begin("text Grey.")
	p.drop(".view", picture.Bytes())
	p.see(".thumb", "")
	p.prompt("What colour?")
	p.finish("Grey.")
	p.miss(".thumb", "")
	p.click("button", "Rewind to before this prompt")
	p.click("dialog button", "Rewind")
	p.see(".thumb", "")
	await[bool](p, `document.querySelector(".composer textarea").value === "What colour?"`)
}
