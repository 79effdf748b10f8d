package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// maxTabs closes the oldest tab, as a model has no way to.
const maxTabs = 8

var errTabGone = errors.New("the tab has closed or crashed; take a snapshot to see what is left, or use browser_navigate")

// handle folds one event into the window, and answers it if the browser waits for that.
func (w *window) handle(c *conn, m *cdproto.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m.SessionID == "" {
		w.handleBrowser(c.root(), m)
	} else if t := w.tabOn(m.SessionID); t != nil {
		w.handleTab(t, m)
	}
	close(w.changed)
	w.changed = make(chan struct{})
}

func on[E any](m *cdproto.Message, event cdp.Event[E], handle func(E)) {
	var e E
	if string(m.Method) == event.Method && jsonv2.Unmarshal(m.Params, &e, chromedp.DefaultUnmarshalOptions) == nil {
		handle(e)
	}
}

func (w *window) handleBrowser(root line, m *cdproto.Message) {
	on(m, target.AttachedToTarget, func(e target.EventAttachedToTarget) { w.adopt(root, e) })
	on(m, target.DetachedFromTarget, func(e target.EventDetachedFromTarget) {
		if t := w.tabOn(e.SessionID); t != nil {
			w.close(t)
		}
	})
	on(m, fetch.RequestPaused, func(e fetch.EventRequestPaused) { w.judge(root, e) })
	on(m, cdpbrowser.DownloadWillBegin, func(cdpbrowser.EventDownloadWillBegin) {
		w.notices.add(anyOrigin, "A download was refused.")
	})
}

func (w *window) handleTab(t *tab, m *cdproto.Message) {
	var first page.GetFrameTreeResult
	if m.ID == t.frameQuery && jsonv2.Unmarshal(m.Result, &first, chromedp.DefaultUnmarshalOptions) == nil {
		t.state.show(first.FrameTree.Frame)
	}
	origin := t.state.origin()
	on(m, page.FrameStartedLoading, func(e page.EventFrameStartedLoading) {
		if e.FrameID == t.frame {
			t.state.loading, t.state.unused = true, false
		}
	})
	on(m, page.FrameStoppedLoading, func(e page.EventFrameStoppedLoading) {
		if e.FrameID == t.frame {
			t.state.loading = false
		}
	})
	on(m, page.FrameNavigated, func(e page.EventFrameNavigated) {
		if e.Frame.ID == t.frame {
			t.state.show(e.Frame)
			t.state.loading, t.state.unused = true, false
		}
	})
	on(m, page.NavigatedWithinDocument, func(e page.EventNavigatedWithinDocument) {
		if e.FrameID == t.frame {
			t.state.url = parseAddress(e.URL)
		}
	})
	on(m, page.JavascriptDialogOpening, func(e page.EventJavascriptDialogOpening) { w.answer(t, e) })
	on(m, page.FileChooserOpened, func(page.EventFileChooserOpened) { w.notices.add(anyOrigin, "A file chooser was refused.") })
	// This comes unasked. Enabling its domain would report a tab that is still starting as crashed.
	on(m, inspector.TargetCrashed, func(inspector.EventTargetCrashed) { w.close(t) })
	on(m, runtime.ConsoleAPICalled, func(e runtime.EventConsoleAPICalled) { w.console.add(origin, describeCall(e)) })
	on(m, runtime.ExceptionThrown, func(e runtime.EventExceptionThrown) { w.console.add(origin, describeException(e.ExceptionDetails)) })
	on(m, log.EntryAdded, func(e log.EventEntryAdded) {
		if e.Entry.Level != log.EntryLevelVerbose {
			w.console.add(origin, fmt.Sprintf("%s: %s %s", e.Entry.Level, e.Entry.Text, e.Entry.URL))
		}
	})
}

func (s *pageState) show(f *cdp.Frame) {
	s.url, s.document, s.failed = parseAddress(cmp.Or(f.UnreachableURL, f.URL+f.URLFragment)), f.LoaderID, f.UnreachableURL != ""
	s.unused = s.unused && s.url == nil
}

func (w *window) tabOn(id target.SessionID) *tab {
	if i := slices.IndexFunc(w.tabs, func(t *tab) bool { return t.id == id }); i >= 0 {
		return w.tabs[i]
	}
	return nil
}

// adopt sets up a new tab, lets it run, and makes it the page.
func (w *window) adopt(root line, e target.EventAttachedToTarget) {
	gone, end := context.WithCancelCause(root.gone)
	t := &tab{line: line{root.conn, e.SessionID, gone}, frame: cdp.FrameID(e.TargetInfo.TargetID), end: end}
	if t.state.unused = e.TargetInfo.OpenerID != ""; t.state.unused {
		w.notices.add(anyOrigin, "A new tab opened, and the tools follow it until it closes.")
	}
	post(t.line, page.Enable, page.EnableParams{})
	// The first document may be there before its event is enabled.
	t.frameQuery = post(t.line, page.GetFrameTree, cdp.Empty{})
	post(t.line, runtime.Enable, cdp.Empty{})
	post(t.line, log.Enable, cdp.Empty{})
	post(t.line, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true, Mode: page.SetInterceptFileChooserDialogModeCancel})
	post(t.line, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: viewWidth, Height: viewHeight, DeviceScaleFactor: 1})
	post(t.line, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	post(t.line, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	if w.tabs = append(w.tabs, t); len(w.tabs) > maxTabs {
		w.close(w.tabs[0])
	}
}

func (w *window) close(t *tab) {
	t.end(errTabGone)
	w.tabs = slices.DeleteFunc(w.tabs, func(other *tab) bool { return other == t })
	post(t.conn.root(), target.CloseTarget, target.CloseTargetParams{TargetID: target.ID(t.frame)})
}

// judge lets a request go, unless a rule denies it or it is not for the web.
func (w *window) judge(root line, e fetch.EventRequestPaused) {
	u := parseAddress(e.Request.URL)
	if u != nil && !w.denied(u) {
		post(root, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		return
	}
	post(root, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonBlockedByClient})
}

// answer closes a dialog at once. Only a question is declined, unless the running call accepts it.
func (w *window) answer(t *tab, e page.EventJavascriptDialogOpening) {
	asks := e.Type == page.DialogTypeConfirm || e.Type == page.DialogTypePrompt
	accept := !asks || w.accepting != "" && w.accepting == originOf(parseAddress(e.URL))
	post(t.line, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept, PromptText: e.DefaultPrompt})
	outcome := "accepted"
	if !accept {
		outcome = "declined"
	}
	w.notices.add(t.state.origin(), fmt.Sprintf("A dialog (%s) was %s: %q", e.Type, outcome, e.Message))
}
