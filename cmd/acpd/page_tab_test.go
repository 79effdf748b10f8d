package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

// startChromium returns a context in which tabs can be opened.
func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(need.Program(t, "chromium")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("blink-settings", "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"), // a mouse
		chromedp.Flag("force-prefers-reduced-motion", true),                                                                      // as drawing a spinner without a GPU keeps a core busy
		chromedp.WindowSize(1280, 800),
		chromedp.DisableGPU,
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	browser, _ := chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = chromedp.Cancel(browser) })
	return browser
}

// tab is a user with a browser, and a server of their own. Any exception, or breach of the page's policy, fails the test.
type tab struct {
	*testing.T
	ctx    context.Context
	model  *testkit.Model
	site   *testkit.Site
	server *testkit.Server
}

func newTab(t *testing.T, browser context.Context) *tab {
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	p := &tab{T: t, ctx: ctx, model: testkit.NewModel(t, "")}
	p.site = testkit.NewSite(t, p.model)
	if err := chromedp.Do(ctx); err != nil { // the tab lasts as long as its first action's context
		t.Fatal(err)
	}

	var watching sync.WaitGroup
	console := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range console {
			if err == nil && message.Source != "network" && (message.IsException() || message.Type == "error") {
				t.Errorf("the console says: %s (%s:%d)", message, message.URL, message.Line+1)
			}
		}
	})
	t.Cleanup(func() { closeTab(); watching.Wait() })
	return p
}

// openSibling opens p's address in another tab, which shares its storage.
func (p *tab) openSibling() *tab {
	sibling := *p
	ctx, closeTab := chromedp.NewContext(p.ctx)
	p.Cleanup(closeTab)
	sibling.ctx = ctx
	if err := chromedp.Do(ctx); err != nil { // the tab lasts as long as its first action's context
		p.Fatal(err)
	}
	sibling.do(chromedp.Navigate(evaluate[string](p, `location.href`)))
	sibling.see(".sidebar", "")
	return &sibling
}

func (p *tab) bringToFront() {
	if _, err := chromedp.Call(p.ctx, page.BringToFront, cdp.Empty{}); err != nil {
		p.Fatal(err)
	}
}

// serve starts the server, and has the model reply with a script.
func (p *tab) serve(script string, args ...string) {
	p.model.Script(script)
	p.server = p.site.StartServer(args...)
}

// enter follows the link that acpd serve prints, at an address that may be a tunnel's.
func (p *tab) enter(address string) {
	p.do(chromedp.Navigate(address + "/#token=" + url.QueryEscape(p.server.Token)))
	p.see(".sidebar", "")
}

// begin serves, and starts a session on the page.
func (p *tab) begin(script string, args ...string) {
	p.Helper()
	p.serve(script, args...)
	p.enter(p.server.URL)
	p.addProject()
}

func (p *tab) addProject() {
	p.Helper()
	p.click(".sidebar button", "Add a project")
	p.write(p.site.Work)
	p.press("\r")
	p.see(".greeting", p.site.Work)
}

func (p *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

func evaluate[T any](p *tab, script string) T {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, time.Minute)
	defer cancel()
	result, err := chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(err)
	}
	return result
}

// await tries an expression at each frame, until it is true. In it, find gives the last visible node with a text or label.
func await[T any](p *tab, expression string) T {
	p.Helper()
	return evaluate[T](p, `(async () => {
		const find = (selector, text) => [...document.querySelectorAll(selector)].findLast(
			(node) => node.checkVisibility({visibilityProperty: true}) && (node.ariaLabel === text || (node.innerText + (node.value ?? "")).includes(text)));
		for (const end = Date.now() + 20000; Date.now() < end; await new Promise(requestAnimationFrame)) {
			const result = `+expression+`;
			if (result) return result;
		}
		throw new Error("it never held, and the page says: " + document.body.innerText.slice(-2000).replace(/\n+/g, " | "));
	})()`)
}

func finding(selector, text string) string {
	return fmt.Sprintf("find(%s, %s)", jsonOf(selector), jsonOf(text))
}

func (p *tab) see(selector, text string) {
	p.Helper()
	await[bool](p, "!!"+finding(selector, text))
}

func (p *tab) miss(selector, text string) {
	p.Helper()
	await[bool](p, "!"+finding(selector, text))
}

// aim returns the middle of a node, once it is enabled, stands still and is covered by nothing.
func (p *tab) aim(selector, text string) [2]float64 {
	p.Helper()
	return await[[2]float64](p, `await (async (node) => {
		if (!node || node.matches(":disabled")) return;
		node.scrollIntoView({block: "nearest"});
		const {x, y, width, height} = node.getBoundingClientRect(), at = [x + width / 2, y + height / 2];
		await new Promise(requestAnimationFrame);
		const now = node.getBoundingClientRect();
		return now.x === x && now.y === y && node.contains(document.elementFromPoint(...at)) && at;
	})(`+finding(selector, text)+`)`)
}

func (p *tab) click(selector, text string) {
	p.Helper()
	at := p.aim(selector, text)
	p.do(chromedp.MouseClickXY(at[0], at[1]))
}

// doubleClick waits for the JavaScript condition between to hold before its second click.
func (p *tab) doubleClick(selector, text, between string) {
	p.Helper()
	at := p.aim(selector, text)
	p.do(chromedp.MouseClickXY(at[0], at[1]))
	await[bool](p, between)
	p.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
}

func (p *tab) choose(menu, item string) {
	p.Helper()
	p.click("button", menu)
	p.click(".menu button", item)
}

func (p *tab) drag(from, to [2]float64) {
	p.Helper()
	for _, event := range []input.DispatchMouseEventParams{
		{Type: "mousePressed", X: from[0], Y: from[1], Buttons: 1, ClickCount: 1},
		{Type: "mouseMoved", X: to[0], Y: to[1], Buttons: 1},
		{Type: "mouseReleased", X: to[0], Y: to[1], ClickCount: 1},
	} {
		event.Button = "left"
		if _, err := chromedp.Call(p.ctx, input.DispatchMouseEvent, event); err != nil {
			p.Fatal(err)
		}
	}
}

// drop drags a PNG from outside the browser onto a node.
func (p *tab) drop(selector string, picture []byte) {
	p.Helper()
	p.site.WriteFile("dropped.png", string(picture))
	at := await[[2]float64](p, `(({x, y}) => [x + 40, y + 40])(`+finding(selector, "")+`.getBoundingClientRect())`)
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{p.site.Path("dropped.png")}, DragOperationsMask: 1}
	for _, event := range []input.DispatchDragEventParams{{Type: "dragEnter"}, {Type: "dragOver"}, {Type: "drop"}} {
		event.X, event.Y, event.Data = at[0], at[1], data
		if _, err := chromedp.Call(p.ctx, input.DispatchDragEvent, event); err != nil {
			p.Fatal(err)
		}
	}
}

// replace types over all that a field holds.
func (p *tab) replace(selector, text string) {
	p.Helper()
	await[bool](p, `((node) => node && (node.focus(), node.select(), true))(`+finding(selector, "")+`)`)
	p.write(text)
}

func (p *tab) write(text string) {
	p.Helper()
	if _, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		p.Fatal(err)
	}
}

// press sends a key's character with its going down. chromedp sends it apart, so that a page cannot prevent it.
func (p *tab) press(keys string, modifiers ...chromedp.Modifier) {
	p.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		if len(events) == 3 {
			events[0].Text = events[1].Text
		}
		for _, event := range []*input.DispatchKeyEventParams{events[0], events[len(events)-1]} {
			chromedp.KeyModifiers(modifiers...)(event)
			if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *event); err != nil {
				p.Fatal(err)
			}
		}
	}
}

func (p *tab) prompt(text string) {
	p.Helper()
	p.click(".composer textarea", "")
	p.write(text)
	p.press("\r")
}

// finish waits for a turn's last words, and for its end.
func (p *tab) finish(text string) {
	p.Helper()
	p.see(".message.agent", text)
	p.miss("button", "Stop")
}

// wantTexts waits until the nodes that a selector matches hold just these texts.
func (p *tab) wantTexts(selector string, want ...string) {
	p.Helper()
	await[bool](p, fmt.Sprintf(`[...document.querySelectorAll(%s)].map((node) => node.textContent).join("|") === %s`, jsonOf(selector), jsonOf(strings.Join(want, "|"))))
}

func (p *tab) wantFile(name, want string) {
	p.Helper()
	if got, err := os.ReadFile(p.site.Path(name)); string(got) != want {
		p.Errorf("%s holds %q, want %q: %v", name, got, want, err)
	}
}
