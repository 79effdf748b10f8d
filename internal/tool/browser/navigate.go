package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"time"

	"github.com/chromedp/cdproto/page"

	"acpd/event"
	"acpd/internal/tool/webpage"
	"acpd/toolbridge"
)

//go:embed navigate.md
var navigateDescription string

// arrivalLimit bounds the wait for a document that the browser has said is coming.
const arrivalLimit = 10 * time.Second

type navigateArgs struct {
	URL string `json:"url" jsonschema_description:"A full http or https URL."`
}

func (b *Browser) planNavigate(ws toolbridge.Workspace, args navigateArgs) (toolbridge.Action, error) {
	u, err := webpage.ParseURL(args.URL)
	if err != nil {
		return toolbridge.Action{}, err
	}
	return toolbridge.Action{
		Title: "Open " + u.String() + " in the browser", Kind: event.KindFetch,
		Access: []toolbridge.Access{fetching(u)},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			c := &call{Browser: b, ws: ws, judged: originOf(u)}
			return c.run(ctx, func(ctx context.Context) (event.Result, error) { return c.navigate(ctx, u) })
		},
	}, nil
}

func (c *call) navigate(ctx context.Context, u *url.URL) (event.Result, error) {
	if err := c.ensureRunning(ctx); err != nil {
		return event.Result{}, err
	}
	c.approve(c.judged)
	v, err := c.process.openTab(ctx)
	if err != nil {
		return event.Result{}, err
	}
	outcome, err := ask(ctx, v.tab.line, page.Navigate, page.NavigateParams{URL: u.String()})
	// The reply can come before the event that tells of the new document, or of the error page.
	if outcome.LoaderID != "" && outcome.ErrorText != "net::ERR_ABORTED" {
		arrival, cancel := context.WithTimeout(ctx, arrivalLimit)
		defer cancel()
		_, _ = c.process.window.await(arrival, func(now view) bool { return !now.sameDocument(v) })
	}
	switch {
	case err != nil:
		return event.Result{}, err
	case outcome.IsDownload:
		return event.Result{}, errors.New("that URL is a download, which the browser refuses; try web_fetch or a shell command")
	case outcome.ErrorText == "net::ERR_BLOCKED_BY_CLIENT":
		return event.Result{}, errors.New("that URL leads to one that a permission rule denies")
	case outcome.ErrorText != "":
		return event.Result{}, fmt.Errorf("the page could not be loaded (%s); check the URL, and that its server is running with network access, if it is a sandboxed job", outcome.ErrorText)
	}
	return c.settledSnapshot(ctx, v)
}

// ensureRunning starts a browser, unless one runs that has the present settings and answers.
func (c *call) ensureRunning(ctx context.Context) error {
	settings, err := c.options.Settings(c.ws.Dir)
	if err != nil {
		return err
	}
	if c.process = c.running(); c.process != nil && reflect.DeepEqual(c.process.settings, settings) {
		c.process.window.obey(c.denied)
		if c.revive(ctx) || ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	c.replace(nil)
	if c.process, err = c.launch(ctx, settings); err != nil {
		return err
	}
	c.replace(c.process)
	return nil
}
