package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"regexp"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxMessage bounds what a server can make acpd hold at once.
	maxMessage = 32 << 20
	// farewell is how long a server has to end by itself once its link is closed.
	farewell = 300 * time.Millisecond
)

// link is one connection to a server, from its handshake until it breaks.
type link struct {
	client  *sdk.Client
	session *sdk.ClientSession
	// One of these carries it.
	process   *process
	remote    *remote
	redactors redactors
	first     *catalogue
	roots     []string
	calls     openCalls
	visits    pendingVisits

	// life ends when the link is cut, which stops the process and every request.
	life     context.Context
	cut      context.CancelFunc
	watching sync.WaitGroup
	broken   chan struct{}
	brokenBy error // set before broken is closed
}

// newLink outlives ctx by a moment, in which the server can end in good order.
func newLink(ctx context.Context, s *server, redactors redactors) *link {
	l := &link{redactors: redactors, broken: make(chan struct{})}
	l.life, l.cut = context.WithCancel(context.WithoutCancel(ctx))
	l.watching.Go(func() {
		select {
		case <-ctx.Done():
			defer time.AfterFunc(farewell, l.cut).Stop()
			<-l.life.Done()
		case <-l.life.Done():
		}
	})
	l.client = sdk.NewClient(self(), &sdk.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { signal(s.relistDue) },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { signal(s.relistDue) },
		ProgressNotificationHandler: l.calls.progress,
		ElicitationHandler:          l.calls.elicit,
		ElicitationCompleteHandler:  l.visits.handleCompletion,
		Capabilities: &sdk.ClientCapabilities{
			RootsV2:     &sdk.RootCapabilities{ListChanged: true}, //nolint:staticcheck // servers in use rely on roots
			Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
		},
	})
	l.client.AddReceivingMiddleware(directoryFirst((*s.roots.Load())[0]))
	l.setRoots(*s.roots.Load())
	return l
}

func (l *link) isBroken() bool {
	select {
	case <-l.broken:
		return true
	default:
		return false
	}
}

// close returns once all that the link started has ended. Only the server's goroutine calls it.
func (l *link) close() {
	defer time.AfterFunc(farewell, l.cut).Stop()
	if l.session != nil {
		_ = l.session.Close() // nothing more is wanted of it
	}
	if l.process != nil {
		l.process.wait()
	}
	l.cut()
	l.watching.Wait()
	if l.remote != nil {
		l.remote.base.CloseIdleConnections()
	}
}

// autopsy says why a link has broken.
func (l *link) autopsy() error { return l.fail(cmp.Or(l.brokenBy, io.EOF)) }

// fail closes the link, and explains err with the help of the process's last words.
func (l *link) fail(err error) error {
	l.close()
	if l.process == nil {
		return l.explain(err)
	}
	return l.process.explain(err, l.explain(err))
}

// explain returns an error of the SDK's or the server's as one that is fit to show. It wraps nothing, as that could hold secrets.
func (l *link) explain(err error) error {
	if l.remote != nil {
		if cause := l.remote.explainFailure(err); cause != nil {
			return cause
		}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok { // without the URL
		err = failed.Err
	}
	if isLasting(err) {
		return err
	}
	// The SDK's layers each add a preamble.
	text := regexp.MustCompile(`^(connection closed(: |$)|(calling|sending) "[\w/]+"(: |$)|rejected by transport: )+|: rejected by transport`).ReplaceAllString(err.Error(), "")
	// Over HTTP the SDK also closes the connection after a response that it cannot read, and then gives the cause.
	if isHangUp(err) && (l.remote == nil || text == "" || errors.Is(err, io.EOF)) {
		return errors.New("it closed the connection")
	}
	if l.remote != nil {
		text = l.remote.reword(text)
	}
	return errors.New(line(l.redactors.all.Redact(text), 1000))
}

// isHangUp holds for the end of a link, and not for that of one HTTP request.
func isHangUp(err error) bool {
	return !errors.As(err, new(*url.Error)) && (errors.Is(err, io.EOF) || errors.Is(err, sdk.ErrConnectionClosed))
}
