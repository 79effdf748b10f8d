package sampler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"acpd/event"
)

const (
	testKey = "sk-test-0123456789abcdef"
	done    = "data: [DONE]\n\n"
)

func hello() Request {
	return Request{
		Route:    Route{Connection: "work", Model: "m", Dialect: Chat, BaseURL: "http://model.test/v1", APIKey: testKey, KeyRemedy: "check the key in WORK_KEY"},
		Messages: []Message{{Role: User, Content: texts("Hello.")}},
	}
}

func helloTo(provider, dialect string) Request {
	request := hello()
	request.Route.Provider, request.Route.Dialect, request.Tools = provider, dialect, someTools()
	return request
}

func someTools() []event.ToolSpec {
	return []event.ToolSpec{{Name: "f", Description: "Does it.", Schema: json.RawMessage(`{"type":"object","properties":{}}`)}}
}

func texts(parts ...string) (content []event.Content) {
	for _, part := range parts {
		content = append(content, event.Text(part))
	}
	return content
}

func data(json string) string  { return "data: " + json + "\n\n" }
func delta(json string) string { return data(`{"choices":[{"index":0,"delta":` + json + `}]}`) }
func calls(json string) string { return delta(`{"tool_calls":[` + json + `]}`) }

func says(pieces ...string) string {
	var stream strings.Builder
	for _, piece := range pieces {
		quoted, _ := marshal(piece)
		stream.WriteString(delta(`{"content":` + string(quoted) + `}`))
	}
	return stream.String()
}

func finish(reason string) string {
	return data(`{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`)
}

// heard is all that a caller learns from one request.
type heard struct {
	Reply
	err           error
	text, thought string // since the last retry
	retries       []Retry
	announced     []PartialCall
}

func (h *heard) report(p Progress) error {
	switch {
	case p.Call != nil:
		h.announced = append(h.announced, *p.Call)
	case p.Retry != nil:
		h.text, h.thought, h.retries = "", "", append(h.retries, *p.Retry)
	case p.Stream == event.StreamThought:
		h.thought += p.Text
	default:
		h.text += p.Text
	}
	return nil
}

func ask(t testing.TB, handle *wired, request Request) (h heard) {
	h.Reply, h.err = handle.Sample(t.Context(), request, h.report)
	return h
}

func (h heard) failure(t *testing.T) *Error {
	t.Helper()
	failure, ok := errors.AsType[*Error](h.err)
	if !ok {
		t.Fatalf("got error %v, want an *Error", h.err)
	}
	return failure
}

// continuing returns the request with the reply added, and a result for each call.
func (h heard) continuing(request Request) Request {
	reply := Message{Role: Assistant, Content: texts(h.text), Calls: h.Calls, Thought: h.thought, Echo: h.Echo, Model: request.Route.Name()}
	request.Messages = append(slices.Clone(request.Messages), reply)
	for _, call := range h.Calls {
		request.Messages = append(request.Messages, Message{Role: Tool, Answers: call.WireID, Content: texts("Done.")})
	}
	return request
}

// followUp returns the assistant's message as the next request to model carries it.
func (h heard) followUp(t *testing.T, model string) json.RawMessage {
	t.Helper()
	request := hello()
	request.Messages = []Message{{Role: Assistant, Content: texts(h.text), Calls: h.Calls, Thought: h.thought, Echo: h.Echo, Model: request.Route.Name()}}
	request.Route.Model, request.Tools = model, someTools()
	var body struct{ Messages []json.RawMessage }
	if err := json.Unmarshal([]byte(encoded(t, request)), &body); err != nil {
		t.Fatal(err)
	}
	return body.Messages[0]
}

func encoded(t *testing.T, request Request) string {
	t.Helper()
	x, failure := newExchange(request)
	if failure != nil {
		t.Fatal(failure)
	}
	return string(x.body)
}

// wired is a sampler whose requests all go through one client.
type wired struct {
	*Handle
	through *http.Client
}

func (w *wired) Sample(ctx context.Context, request Request, report func(Progress) error) (Reply, error) {
	request.Route.Client = w.through
	return w.Handle.Sample(ctx, request, report)
}

func start(t testing.TB, client *http.Client) *wired {
	handle := Start()
	t.Cleanup(handle.Stop)
	return &wired{handle, client}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// canned answers every request alike, in reads of at most size bytes.
func canned(status int, contentType, body string, size int) *http.Client {
	return &http.Client{Transport: transport(func(*http.Request) (*http.Response, error) {
		header := http.Header{"Content-Type": {contentType}}
		return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(shortReader{strings.NewReader(body), size})}, nil
	})}
}

func streaming(body string) *http.Client { return canned(http.StatusOK, eventStreamType, body, 1<<20) }

type shortReader struct {
	io.Reader
	size int
}

func (r shortReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), r.size)]) }

// provider is a real HTTP server and client joined by pipes, which lets both
// run on the fake clock of testing/synctest.
type provider struct {
	*wired
	client          *http.Client
	dials, requests atomic.Int32
	accepted        chan net.Conn
}

// serve answers each request with the next script, and repeats the last.
func serve(t *testing.T, scripts ...http.HandlerFunc) *provider {
	p := &provider{client: NewClient(), accepted: make(chan net.Conn)}
	pipes := p.client.Transport.(*http.Transport)
	pipes.Proxy = nil
	pipes.DialContext = func(context.Context, string, string) (net.Conn, error) {
		p.dials.Add(1)
		ours, theirs := net.Pipe()
		p.accepted <- theirs
		return ours, nil
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", eventStreamType)
		scripts[min(int(p.requests.Add(1)), len(scripts))-1](w, r)
	})}
	go func() { _ = server.Serve(p) }()
	t.Cleanup(func() { server.Close() })
	p.wired = start(t, p.client)
	return p
}

func (p *provider) Accept() (net.Conn, error) {
	if conn, ok := <-p.accepted; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *provider) Close() error   { close(p.accepted); return nil }
func (p *provider) Addr() net.Addr { return &net.TCPAddr{} }

func send(w http.ResponseWriter, stream string) {
	fmt.Fprint(w, stream)
	w.(http.Flusher).Flush()
}

func sends(stream string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { send(w, stream) }
}

// holds sends a stream and keeps the body open for as long as the client does.
func holds(stream string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		send(w, stream)
		<-r.Context().Done()
	}
}

func drops(stream string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		send(w, stream)
		panic(http.ErrAbortHandler)
	}
}

func rejects(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		http.Error(w, `{"error":{"message":"Not now."}}`, status)
	}
}
