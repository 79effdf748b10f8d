package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/internal/testkit"
	"acpd/internal/testkit/mcpserver"
)

// mcpSession is one in which every call is allowed.
type mcpSession struct {
	*testkit.Client
	model *testkit.Model
	id    string
}

func newMCPSite(t *testing.T, config string) (*testkit.Site, *testkit.Model) {
	model := testkit.NewModel(t, "")
	site := testkit.NewSite(t, model)
	site.WriteFile(filepath.Join(site.Data, "config.toml"), config)
	return site, model
}

func openMCPSession(site *testkit.Site, model *testkit.Model, servers ...map[string]any) mcpSession {
	s := mcpSession{Client: site.Start(), model: model}
	s.Call("initialize", map[string]any{"protocolVersion": 1})
	s.id = s.Call("session/new", map[string]any{"cwd": site.Work, "mcpServers": append([]map[string]any{}, servers...)}).Result["sessionId"].(string)
	s.Call("session/set_mode", map[string]any{"sessionId": s.id, "modeId": "bypassPermissions"})
	return s
}

// say sends a prompt, and returns all that acpd sent until it was answered.
func (s mcpSession) say(text string) string {
	before := len(s.Received)
	s.Call("session/prompt", map[string]any{"sessionId": s.id, "prompt": []any{map[string]any{"type": "text", "text": text}}})
	return fmt.Sprint(s.Received[before:])
}

// use has the model call a tool, and returns the result.
func (s mcpSession) use(tool, arguments string) string {
	s.model.Script("call " + tool + " " + arguments + "\n\ntext Done.")
	s.say("Go.")
	return s.latest().Last()
}

func (s mcpSession) latest() testkit.Request {
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, got)
		}
	}
}

func serveHTTP(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func streamable(words ...string) http.Handler {
	server := mcpserver.New(words...)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: words[0] == "modern"})
}

func TestMCPWith300ToolsAddsLittleToTheFirstRequest(t *testing.T) {
	t.Parallel()
	site, model := newMCPSite(t, "")
	model.Script("text Hi.\n\ntext Hi.")
	openMCPSession(site, model).say("Hello.")
	s := openMCPSession(site, model, map[string]any{"name": "crm", "command": "mcp-server", "args": []string{"many"}, "env": []any{}})
	wantText(t, s.say("/mcp reconnect"), "ready, 300 tools")
	s.say("Hello.")

	without, with := model.Requests()[0], model.Requests()[1]
	wantText(t, with.Last(), "mcp__crm: 300 tools", "Always look a record up")
	growth := len(with.Body) - len(without.Body)
	if t.Logf("the first request grows by %d bytes", growth); growth >= 5000 || fmt.Sprint(with.Tools) != fmt.Sprint(without.Tools) {
		t.Errorf("the first request grows by %d bytes, and offers %v", growth, with.ToolNames())
	}
	wantText(t, s.use("tool_search", `{"query":"update customer record 287"}`), "## mcp__crm__update_customer_record_287")
	wantText(t, s.use("mcp__crm__update_customer_record_299", "{}"), "This is update_customer_record_299")
}

func TestMCPFollowsChangesOfLists(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"stdio":       `command = "mcp-server"` + "\n" + `args = ["unruly", "prompts"]`,
		"modern":      `command = "mcp-server"` + "\n" + `args = ["unruly", "prompts", "modern"]`,
		"http":        fmt.Sprintf("url = %q", serveHTTP(t, streamable("unruly", "prompts"))),
		"modern http": fmt.Sprintf("url = %q", serveHTTP(t, streamable("modern", "unruly", "prompts"))),
	} {
		t.Run(name, func(t *testing.T) {
			s := openMCPSession(newMCPSite(t, "[mcp_servers.s]\n"+config))
			wantText(t, s.use("mcp__s__grow", "{}"), "Grown.")
			s.Await("the new prompt", func(m testkit.Message) bool { return strings.Contains(fmt.Sprint(m.Update()), "mcp__s__sprout") })
			wantText(t, s.use("mcp__s__grown", "{}"), "This is grown")
			wantText(t, string(s.latest().Body), "5 tools: crash, flood, grow, grown, hang")
			s.model.CheckPrefixes()
		})
	}
}

func TestMCPSavesALongResultAndGivesUpOnASilentCall(t *testing.T) {
	t.Parallel()
	s := openMCPSession(newMCPSite(t, `[mcp_servers]
s = {command = "mcp-server", args = ["rich"]}
hasty = {command = "mcp-server", args = ["unruly"], tool_timeout_sec = 0.01}`))
	result := s.use("mcp__s__big", "{}")
	path := regexp.MustCompile(`The whole is in (.+)`).FindStringSubmatch(result)
	if len(result) > 31_000 || path == nil {
		t.Fatalf("the result has %d bytes, and ends %q", len(result), result[max(0, len(result)-200):])
	}
	wantText(t, s.use("grep", fmt.Sprintf(`{"pattern":"END$","path":%q}`, path[1])), filepath.Base(path[1]))
	wantText(t, s.use("mcp__hasty__hang", "{}"), "gave no sign for 10ms", "may have had effects")
}

func TestMCPOverHTTPKeepsItsHeadersToItself(t *testing.T) {
	t.Parallel()
	const secret = "header-secret-4711"
	guarded := func(next http.Handler) string {
		return serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Header.Get("Authorization") != "Bearer "+secret:
				http.Error(w, "no", http.StatusUnauthorized)
			case r.URL.Path == "/moved":
				http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
			default:
				next.ServeHTTP(w, r)
			}
		}))
	}
	elsewhere := serveHTTP(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another origin got %v", r.Header) }))
	modern, older := guarded(streamable("basic")), guarded(mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return mcpserver.New("basic") }, nil))
	site, model := newMCPSite(t, fmt.Sprintf(`[mcp_servers]
moved = {url = "%s/moved", bearer_token_env_var = "SECRET"}
bare = {url = %q, headers = {Authorization = "Bearer ${SECRET}"}}
away = {url = %q, bearer_token_env_var = "SECRET"}
blabbing = {url = %q, bearer_token_env_var = "SECRET"}
announcing = {url = %q, type = "sse", bearer_token_env_var = "SECRET"}
wrong = {url = %[1]q, headers = {Authorization = "Bearer other"}}
`, modern, older, guarded(http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect)), guarded(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"`+secret+` has expired"}}`, http.StatusForbidden)
	})), guarded(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", elsewhere)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))))
	site.Env = append(site.Env, "SECRET="+secret, "ACPD_LOG=trace")
	headers := []any{map[string]any{"name": "Authorization", "value": "Bearer " + secret}}
	s := openMCPSession(site, model, map[string]any{"type": "http", "name": "http", "url": modern, "headers": headers}, map[string]any{"type": "sse", "name": "sse", "url": older, "headers": headers})

	for _, server := range []string{"http", "sse", "moved", "bare"} {
		wantText(t, s.use("mcp__"+server+"__echo", `{"a":1}`), `{"a":1}`)
	}
	wantText(t, s.use("mcp__away__echo", "{}"), "another origin, "+elsewhere)
	wantText(t, s.use("mcp__announcing__echo", "{}"), "another origin, "+elsewhere)
	wantText(t, s.use("mcp__blabbing__echo", "{}"), "[redacted] has expired", "HTTP 403")
	wantText(t, s.use("mcp__wrong__echo", "{}"), "refuses the credential")
	if s.HangUp(); strings.Contains(fmt.Sprint(s.Received, s.Stderr(), string(s.latest().Body)), secret) {
		t.Error("the secret has got out")
	}
}

func TestMCPOverHTTPOutlastsSilenceAndALostSession(t *testing.T) {
	t.Parallel()
	var handler atomic.Value
	handler.Store(streamable("basic").ServeHTTP)
	var streamed atomic.Bool
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete || r.Method == http.MethodGet && !streamed.Swap(true) { // neither is worth a long wait
			<-r.Context().Done()
			return
		}
		handler.Load().(func(http.ResponseWriter, *http.Request))(w, r)
	}))
	s := openMCPSession(newMCPSite(t, fmt.Sprintf("[mcp_servers.s]\nurl = %q", url)))
	wantText(t, s.use("mcp__s__look", "{}"), "This is look")
	handler.Store(streamable("basic").ServeHTTP)
	wantText(t, s.use("mcp__s__look", "{}"), "This is look")

	// Many servers answer a session that they do not know with 400.
	restarted, greeted := streamable("basic"), new(atomic.Bool)
	handler.Store(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Session-Id") == "" {
			greeted.Store(true)
		} else if !greeted.Load() {
			http.Error(w, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"No valid session ID"}}`, http.StatusBadRequest)
			return
		}
		restarted.ServeHTTP(w, r)
	})
	wantText(t, s.use("mcp__s__look", "{}"), "This is look")
}

func TestMCPOverHTTPNeverRepeatsACall(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	server := streamable("modern", "basic") // whose requests name their tool in a header
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Name") == "log" {
			calls.Add(1)
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	}))
	s := openMCPSession(newMCPSite(t, fmt.Sprintf("[mcp_servers.s]\nurl = %q", url)))
	wantText(t, s.use("mcp__s__log", "{}"), "may have had effects")
	if wantText(t, s.use("mcp__s__look", "{}"), "This is look"); calls.Load() != 1 {
		t.Errorf("the call was sent %d times", calls.Load())
	}
}

func TestMCPOverHTTPStopsReadingAnEndlessAnswer(t *testing.T) {
	t.Parallel()
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for spaces, err := []byte(strings.Repeat(" ", 1<<20)), error(nil); err == nil; {
			_, err = w.Write(spaces)
		}
	}))
	site, _ := newMCPSite(t, fmt.Sprintf("[mcp_servers.s]\nurl = %q", url))
	wantText(t, output(site, "mcp", "list"), "over 32 MiB")
}

func TestMCPOverHTTPNamesTheCauseOfAFailedHandshake(t *testing.T) {
	t.Parallel()
	for expected, status := range map[string]int{"failed to decode": http.StatusOK, "HTTP 403": http.StatusForbidden, "HTTP 500": http.StatusInternalServerError} {
		url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			fmt.Fprint(w, "<html>")
		}))
		site, _ := newMCPSite(t, fmt.Sprintf("[mcp_servers.s]\nurl = %q", url))
		wantText(t, output(site, "mcp", "list"), expected)
	}
}

func TestMCPServersAreLeftOutOfAVerifiedReplay(t *testing.T) {
	t.Parallel()
	site, model := newMCPSite(t, "")
	site.WriteFile(filepath.Join(site.Home, ".claude.json"), fmt.Sprintf(`{"mcpServers":{"s":{"command":"mcp-server","args":["basic","mark"],"cwd":%q}}}`, site.Work))
	s := openMCPSession(site, model)
	wantText(t, s.use("tool_search", `{"query":"mcp__s__log"}`), "logbook")
	wantText(t, s.use("use_tool", `{"name":"mcp__s__log"}`), "Logged.")
	s.HangUp()

	out, err := site.Command("replay", s.id, "--verify", "--cwd", site.Work, "--mode", "bypassPermissions").CombinedOutput()
	greeted, _ := os.ReadFile(filepath.Join(site.Root, "greeted"))
	if calls := readText(t, site.Path("calls")); err != nil || calls != "log\n" || string(greeted) != "initialized\n" {
		t.Errorf("the server has noted %q and %q; replay says %v: %s", greeted, calls, err, out)
	}
}
