package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"acpd/internal/testkit"
)

// TestPage uses the web page in Chromium. Its cases share one browser, which is slow to start.
func TestPage(t *testing.T) {
	if testkit.Racing() {
		t.Skip("it only drives the binary")
	}
	t.Parallel()
	browser := startChromium(t)
	for name, use := range map[string]func(*tab){
		"an editor's edit is approved after its death": pageApprovesForADeadEditor,
		"token":               pageAsksForTheToken,
		"reconnecting":        pageReconnects,
		"keep, undo":          pageKeepsAndUndoes,
		"rewind, fork":        pageRewindsAndForks,
		"queue":               pageQueuesAndSteers,
		"stop, double click":  pageHoldsTheQueueOnStop,
		"queue edit":          pageHoldsAPromptWhileItIsEdited,
		"stalled prompt":      pageReturnsAStalledPrompt,
		"sign out":            pageSignsOutEveryTab,
		"canvas in two tabs":  pageKeepsTheCanvasTextOfBothTabs,
		"renamed draft":       pageListsARenamedSessionAfterARestart,
		"automation conflict": pageMergesAnAutomationEdit,
		"typed answer":        pageSendsOnlyTheTypedAnswer,
		"diff lines":          pageShowsTrueDiffLines,
		"rewound image":       pageReturnsTheImageOfARewoundPrompt,
		"images":              pageSendsImages,
		"forms, subagents":    pageAnswersFormsAndSubagents,
		"commands, sidebar":   pageRunsCommandsAndManagesSessions,
		"automations":         pageApprovesAnAutomationsRun,
		"canvas, artifacts":   pageEditsACanvas,
		"text":                pageRendersText,
		"looks":               pageFitsEveryScreen,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			use(newTab(t, browser))
		})
	}
}

func TestThePageIsServedUnderAStrictPolicy(t *testing.T) {
	_, _, server := served(t, "")
	get := func(path, etag string) (int, http.Header) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
		request.Header.Set("If-None-Match", etag)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response.StatusCode, response.Header
	}
	status, header := get("/", "")
	wantText(t, header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "trusted-types 'none'")
	if again, _ := get("/", header.Get("ETag")); status != http.StatusOK || again != http.StatusNotModified {
		t.Errorf("the page gave %d, and then %d", status, again)
	}
	for _, path := range []string{"/style", "/style/", "/web.go", "/%2e%2e/web.go"} {
		if status, _ := get(path, ""); status != http.StatusNotFound {
			t.Errorf("%s gave %d", path, status)
		}
	}
}

func pageApprovesForADeadEditor(p *tab) {
	p.site.WriteFile("greeting.txt", "first\nHello\nlast\n")
	p.serve(`call edit_file {"file_path":"greeting.txt","old_string":"Hello","new_string":"Goodbye"}` + "\n\ntext Changed it.")
	e := openIn(p.server.Connect(), p.site.Work)
	e.Request("session/prompt", e.request("Change the greeting."))
	e.awaitCall(permission, 1)
	e.Kill()

	p.enter(p.server.URL)
	p.click(".home .card", "Needs you")
	p.see(".bubble", "Change the greeting.")
	p.see(".call del", "Hello")
	await[bool](p, `document.title === "(1) Change the greeting. · acpd"`)
	p.wantFile("greeting.txt", "first\nHello\nlast\n")
	p.click(".question button.primary", "Allow")
	p.finish("Changed it.")
	p.wantFile("greeting.txt", "first\nGoodbye\nlast\n")
	p.wantTexts(`.call[data-status="completed"] .row`, "11 first", "2-Hello", "2+Goodbye", "33 last")
	p.click("button", "Changes")
	p.wantTexts(".changes .row", "11 first", "2-Hello", "2+Goodbye", "33 last")
	p.miss(".sidebar", "Needs you")
}

func pageAsksForTheToken(p *tab) {
	p.site.Env = append(p.site.Env, "ACPD_TOKEN=a long token with ü, + and /?&#")
	p.serve("")
	p.do(chromedp.Navigate(p.server.URL + "/#token=stale"))
	p.see(".login", "That token is wrong.")
	p.write(p.server.Token)
	p.press("\r")
	p.see(".home", "Welcome")

	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(p.server.URL+"/#token=stale"))
	p.see(".home", "Welcome") // with the token that it has kept
	p.click("button", "Settings")
	loads := chromedp.Events(p.ctx, page.LoadEventFired)
	p.click(".menu button", "Sign out")
	for _, err := range loads {
		must(p.T, err)
		break
	}
	p.see(".login", "acpd serve token")

	p.do(chromedp.Navigate("about:blank"))
	p.enter(p.server.URL)
	if address := evaluate[string](p, "location.href"); address != p.server.URL+"/" {
		p.Errorf("the address bar holds %s", address)
	}
}

func pageReconnects(p *tab) {
	p.serve("text One\nhang\ntext \" two.\"\n\ntext Three.\n\n" + writeHello + "\n\n" + writeHello + "\n\ntext Written.\n\ntext At last.")
	tunnel := newTunnel(p.T, p.server, func() int64 { return 1 << 30 })
	p.enter("http://" + tunnel.Addr().String())
	p.addProject()
	p.prompt("Count.")
	p.see(".message.agent", "One")
	tunnel.cut()
	p.see(".offline", "Reconnecting")
	p.model.Release()
	p.server.Post(p, "session/prompt", editor{id: evaluate[string](p, `location.hash.split("/")[2]`)}.request("More."), nil)
	tunnel.down.Store(false)
	p.finish("Three.")
	p.wantTexts(".message", "Count.", "One two.", "More.", "Three.")

	p.prompt("Write.")
	p.see(".question", "Allow")
	p.prompt("Last.")
	p.see(".queue", "Queued")
	p.server.Kill()
	p.see(".offline", "Reconnecting")
	p.miss(".question", "")
	p.server.Restart()
	p.finish("stopped during this turn")

	// The socket breaks under a prompt, which must come back.
	evaluate[bool](p, `{
		const {send} = WebSocket.prototype;
		WebSocket.prototype.send = function (text) {
			if (!text.includes("session/prompt")) return send.call(this, text);
			WebSocket.prototype.send = send;
			this.close();
		};
		true
	}`)
	p.prompt("Again.")
	p.see(".composer", "did not reach the server")
	p.press("\r")
	p.see(".question", "Allow")
	tunnel.cut()
	p.miss(".question", "")
	tunnel.down.Store(false)
	p.click(".question button.primary", "Allow")
	p.finish("Written.")
	p.click(".queue button", "Run") // which the crash has left held
	p.finish("At last.")
	p.wantTexts(".bubble", "Count.", "More.", "Write.", "Again.", "Last.")
	p.wantFile("hello.txt", "hello")
}

func pageKeepsAndUndoes(p *tab) {
	p.begin(`call write_file {"file_path":"a.txt","content":"a\n"}
		call write_file {"file_path":"b.txt","content":"b\n"}

		text Both written.`, "--allow", "Edit")
	p.prompt("Write two files.")
	p.finish("Both written.")
	p.click("button", "Changes")
	p.wantTexts(".changes .name", "a.txt", "b.txt")
	p.click(".file button", "Keep")
	p.wantTexts(".changes .name", "a.txt")

	p.click(".file button", "Undo")
	p.see("dialog", "1 file will change")
	p.site.WriteFile("a.txt", "mine\n")
	p.click("dialog button", "Undo") // with a preview that has gone stale
	p.see("dialog .badge", "Conflict")
	p.wantFile("a.txt", "mine\n")
	p.click("dialog label", "Overwrite my edits")
	p.click("dialog button", "Undo")
	p.see(".changes", "No changes are under review.")
	p.wantFile("a.txt", "")
	p.wantFile("b.txt", "b\n")
}

func pageRewindsAndForks(p *tab) {
	p.begin("text Noted.\n\n"+writeHello+"\n\ntext Written.", "--allow", "Edit")
	p.prompt("First.")
	p.finish("Noted.")
	p.prompt("Second.")
	p.finish("Written.")
	p.click("button", "Rewind to before this prompt")
	p.see("dialog", "loses 1 prompt. 1 file will change")
	p.see("dialog del", "hello")
	p.click("dialog button", "Rewind")
	p.see("textarea", "Second.")
	p.miss(".message", "Written.")
	p.wantFile("hello.txt", "")

	p.do(chromedp.Reload())
	p.wantTexts(".rewound .bubble", "Second.")
	p.see("textarea", "Second.")
	p.click("button", "Session actions")
	p.click(".menu button", "Take back")
	p.click("dialog button", "Take back")
	p.see(".message", "Written.")
	p.miss("dialog", "")
	p.wantFile("hello.txt", "hello")

	p.click("button", "Fork before this prompt")
	p.see("h1", "(fork before prompt 2)")
	p.wantTexts(".bubble", "First.")

	p.choose("Actions for work", "Delete")
	p.click("dialog button", "Delete")
	p.see(".home", "Welcome") // and not the session that went with its project
}

func pageQueuesAndSteers(p *tab) {
	p.begin("text Working\nhang\n\ntext Steered.\n\ntext Queued one done.\n\ntext Endless\nhang")
	p.prompt("Start.")
	p.see(".message.agent", "Working")
	for _, text := range []string{"Later.", "Urgent.", "Mistake."} {
		p.prompt(text)
		p.see(".queue", text)
	}
	p.click(".queue button", "Remove")
	p.wantTexts(".queue .name", "Later.", "Urgent.")
	p.click(".queue button", "Add to the running turn")
	p.wantTexts(".queue .name", "Later.")
	p.click(".queue button", "Edit")
	p.see("dialog", "Edit the queued prompt")
	p.write("Much ")
	p.click("dialog button", "Save")
	p.wantTexts(".queue .name", "Much Later.")
	p.model.Release()
	p.finish("Queued one done.")
	p.wantTexts(".message", "Start.", "Working", "Urgent.", "Steered.", "Much Later.", "Queued one done.")
	p.wantTexts(".queue li")

	p.prompt("Go on.")
	p.see(".message.agent", "Endless")
	p.click("button", "Stop")
	p.see(".divider", "Stopped")
}

func pageSendsImages(p *tab) {
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30)))
	p.site.WriteFile("grey.png", picture.String())
	p.site.WriteFile("fake.png", "not an image")
	p.site.WriteFile("notes.txt", "text")
	p.begin(`call read_file {"file_path":"grey.png"}` + "\n\ntext All grey.")
	attach := func(name string) {
		p.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{p.site.Path(name)}))
	}
	attach("notes.txt")
	p.see(".toast", "notes.txt is not a PNG")
	attach("fake.png")
	p.see(".thumb", "")
	p.prompt("What are these?")
	p.see(".composer .problem", "image") // and the prompt is back
	p.click("button", "Remove the attachment")

	attach("grey.png")
	evaluate[bool](p, fmt.Sprintf(`{
		const clipboardData = new DataTransfer();
		clipboardData.items.add(new File([Uint8Array.fromBase64(%s)], "pasted.png", {type: "image/png"}));
		document.querySelector("textarea").dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
	}`, jsonOf(picture.Bytes())))
	await[bool](p, `document.querySelectorAll(".thumb").length === 2`)
	p.click("button", "Send")
	p.finish("All grey.")
	if sent := p.model.Requests()[0].Last(); strings.Count(sent, "<image/png>") != 2 || !strings.Contains(sent, "What are these?") {
		p.Errorf("the model was sent %q", sent)
	}
	p.click(".call summary", "grey.png")
	await[bool](p, `[...document.querySelectorAll(".thread img")].map((img) => img.naturalWidth).join() === "40,40,40"`)
	p.click(".bubble .picture", "")
	p.see("dialog img", "")
}

func pageAnswersFormsAndSubagents(p *tab) {
	p.begin(`call ask_user {"questions":[{"question":"Which store?","options":["SQLite","Postgres"]},{"question":"Its name?"}]}

		call subagent {"description":"Say hello","prompt":"Create hello.txt."}

		text I am the child.
		` + writeHello + `

		text "Child at work\n"
		hang

		text Parent done.`)
	p.prompt("Set it up.")
	p.click(".question label", "Postgres")
	p.click(".question label", "Its name?")
	p.write("ledger")
	p.press("\r")
	wantText(p.T, p.model.Await(2).Last(), "Postgres", "ledger")

	p.see(".subagent", "I am the child.")
	p.click(".status button", "Waiting for your answer")
	p.press("\t\r") // to the first choice, by keyboard
	p.see(".subagent", "Child at work")
	p.click("button", "Stop this subagent")
	p.finish("Parent done.")
	p.wantFile("hello.txt", "hello")
}

func pageRunsCommandsAndManagesSessions(p *tab) {
	p.begin("text The needle is here.\n\nstatus 400 No such luck")
	p.write("/stat")
	p.see(".completions [aria-selected=true]", "/status")
	p.press("\t\r")
	p.finish("scripted")
	evaluate[bool](p, `document.querySelector("[name=mode]").focus(), true`)
	p.press(kb.ArrowDown)
	p.see(`[name=mode][data-value=acceptEdits]`, "")
	p.prompt("Name this session.")
	p.finish("The needle")
	p.prompt("Fail.")
	p.finish("No such luck")
	if draft := evaluate[string](p, `document.querySelector("textarea").value`); draft != "" {
		p.Errorf("a prompt that had its turn came back: %q", draft)
	}

	p.click("button", "Actions for work")
	p.click(".menu button", "Rename")
	p.write("<b>Ours</b>")
	p.press("\r")
	p.click("button", "New session in <b>Ours</b>")
	p.see(".greeting", "")
	p.press("k", kb.ModifierCtrl)
	p.write("needle")
	p.click(".session-row a", "The needle is here.")
	p.see(`[name=mode][data-value=acceptEdits]`, "")
	p.choose("Session actions", "Rename")
	p.write("<i>Haystack</i>")
	p.press("\r")
	p.see("h1", "<i>Haystack</i>")
	p.choose("Session actions", "Delete")
	p.click("dialog button", "Delete")
	p.see(".home", "<b>Ours</b>")
	p.miss(".sidebar", "Haystack")
	evaluate[bool](p, `history.back(), true`)
	p.see(".status .problem", "session")
}
