package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"acpd/internal/testkit"
)

const (
	permission = "session/request_permission"
	writeHello = `call write_file {"file_path":"hello.txt","content":"hello"}`
)

func served(t *testing.T, script string) (*testkit.Model, *testkit.Site, *testkit.Server) {
	t.Parallel()
	model := testkit.NewModel(t, script)
	site := testkit.NewSite(t, model)
	return model, site, site.StartServer()
}

// join is a second editor's way into a session.
func join(server *testkit.Server, site *testkit.Site, id any) editor {
	e := editor{server.Connect(), id}
	e.Call("initialize", params{"protocolVersion": 1})
	e.Call("session/load", params{"sessionId": id, "cwd": site.Work, "mcpServers": []any{}})
	return e
}

func wantShown(t *testing.T, e editor, want string) {
	t.Helper()
	if got := textOf(e.Received); got != want {
		t.Errorf("the editor was shown %q, want %q", got, want)
	}
}

func wantHello(t *testing.T, site *testkit.Site) {
	t.Helper()
	if written, err := os.ReadFile(site.Path("hello.txt")); string(written) != "hello" {
		t.Errorf("hello.txt holds %q: %v", written, err)
	}
}

func TestATurnOutlivesItsEditorAndWaitsForAnother(t *testing.T) {
	for name, leave := range map[string]func(*testkit.Client){"killed": (*testkit.Client).Kill, "closed": (*testkit.Client).HangUp} {
		t.Run(name, func(t *testing.T) {
			model, site, server := served(t, "text One\nhang\n"+writeHello+"\n\ntext Done.")
			first := openIn(server.Connect(), site.Work)
			first.Request("session/prompt", first.request("Go."))
			first.awaitText("One")
			leave(first.Client)
			model.Release()

			second := join(server, site, first.id)
			second.choose(second.awaitCall(permission, 1), "allow")
			second.awaitText("Done.")
			wantShown(t, second, "Go.OneDone.")
			wantHello(t, site)
		})
	}
}

func TestTheFirstAnswerCountsAndADismissalIsNone(t *testing.T) {
	_, site, server := served(t, writeHello+"\n\ntext Done.")
	owner := openIn(server.Connect(), site.Work)
	bystander, helper := join(server, site, owner.id), join(server, site, owner.id)
	prompt := owner.Request("session/prompt", owner.request("Go."))
	asked := owner.awaitCall(permission, 1)
	bystander.Respond(bystander.awaitCall(permission, 1).ID, params{"outcome": params{"outcome": "cancelled"}})
	bystander.Call("session/close", params{"sessionId": owner.id})
	helper.choose(helper.awaitCall(permission, 1), "allow")

	if withdrawn := owner.awaitCall("$/cancel_request", 1); fmt.Sprint(withdrawn.Params["requestId"]) != string(asked.ID) {
		t.Errorf("%v was withdrawn, not %s", withdrawn.Params, asked.ID)
	}
	owner.choose(asked, "reject") // too late
	if answer := owner.Response(prompt); answer.Result["stopReason"] != "end_turn" {
		t.Errorf("the turn ended with %+v", answer)
	}
	helper.awaitText("Go.Done.")
	wantShown(t, owner, "Done.")
	wantHello(t, site)
}

func TestAnEditorGoesOnAfterTheServerIsKilled(t *testing.T) {
	_, site, server := served(t, "text Before.\n"+writeHello+"\n\ncall shell {\"command\":\"touch other\"}\n\ntext After.")
	e := openIn(server.Connect(), site.Work)
	prompt := e.Request("session/prompt", e.request("Go."))
	stale := e.awaitCall(permission, 1)
	server.Kill()
	server.Restart()
	if failed := e.Response(prompt).Error; failed == nil || !strings.Contains(failed.Message, "was lost") {
		t.Errorf("the open prompt got %v", failed)
	}
	e.awaitCall("$/cancel_request", 1)

	prompt = e.Request("session/prompt", e.request("Again."))
	fresh := e.awaitCall(permission, 2)
	e.choose(stale, "allow") // which the new server has given the same id
	e.choose(fresh, "reject")
	e.Response(prompt)
	if _, err := os.Stat(site.Path("other")); err == nil {
		t.Error("the answer to an old question allowed a new one")
	}
	if shown := textOf(e.Received); strings.Count(shown, "Before.") != 1 || !strings.Contains(shown, "stopped during this turn") {
		t.Errorf("the editor was shown %q", shown)
	}
}

func TestAnEditorCatchesUpOnWhatHappenedWhileItWasCutOff(t *testing.T) {
	model, site, server := served(t, "text One\nhang\ntext \" two.\"\n\ntext Three.")
	tunnel := newTunnel(t, server, func() int64 { return 1 << 30 })
	e := openIn(site.Start("--connect", tunnel.Addr().String()), site.Work)
	prompt := e.Request("session/prompt", e.request("Go."))
	e.awaitText("One")
	tunnel.cut()
	model.Release()
	server.Post(t, "session/prompt", e.request("Next."), nil)
	server.Kill()
	server.Restart()
	tunnel.down.Store(false)
	e.Response(prompt)
	e.awaitText("Three.")
	wantShown(t, e, "One two.Next.Three.")
}

func TestABrokenSocketCausesNoGapOrRepeat(t *testing.T) {
	t.Parallel()
	var words strings.Builder
	for i := range 1500 {
		fmt.Fprint(&words, i, " ")
	}
	model := testkit.NewModel(t, strings.Repeat(fmt.Sprintf("text %q\n\n", &words), 3))
	site := testkit.NewSite(t, model)
	random := rand.New(rand.NewPCG(1, 2))
	budget := int64(0) // which grows, so that the first sockets break and the last can carry any message
	tunnel := newTunnel(t, site.StartServer(), func() int64 { budget += 1000 + random.Int64N(3000); return budget })
	e := openIn(site.Start("--connect", "ws://"+tunnel.Addr().String()+"/acp"), site.Work)
	for range 3 {
		if shown := e.say("Count."); shown != words.String()+"<nil>" {
			t.Errorf("the editor was shown %q", shown)
		}
	}
	if tunnel.opened.Load() < 2 {
		t.Error("no socket broke")
	}
}

// tunnel is like SSH's on a bad line: it breaks each connection after some bytes from the server.
type tunnel struct {
	net.Listener
	opened atomic.Int32
	down   atomic.Bool
	open   sync.Map
}

func newTunnel(t *testing.T, server *testkit.Server, budget func() int64) *tunnel {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	tn, address := &tunnel{Listener: listener}, strings.TrimPrefix(server.URL, "http://")
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			tn.opened.Add(1)
			go tn.pass(near, address, budget())
		}
	}()
	return tn
}

func (tn *tunnel) pass(near net.Conn, address string, budget int64) {
	defer near.Close()
	tn.open.Store(near, true)
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer far.Close()
	if !tn.down.Load() {
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		_, _ = io.CopyN(near, far, budget)
	}
}

func (tn *tunnel) cut() {
	tn.down.Store(true)
	for near := range tn.open.Range {
		near.(net.Conn).Close()
	}
}

func TestAnOversizedMessageIsRefusedAlone(t *testing.T) {
	_, site, server := served(t, "text Still here.")
	e := openIn(server.Connect(), site.Work)
	if failed := e.Call("session/prompt", e.request(strings.Repeat("x", 65<<20))).Error; failed == nil || !strings.Contains(failed.Message, "64 MiB") {
		t.Errorf("it got %v", failed)
	}
	e.say("Hello?")
	wantShown(t, e, "Still here.")
}

func TestASessionThatWasTakenDuringARestartComesBack(t *testing.T) {
	model, site, server := served(t, "text One.\n\nhang\n\ntext Two.")
	e := openIn(server.Connect(), site.Work)
	e.say("Go.")
	server.Stop()
	local := site.Start()
	local.Call("initialize", params{"protocolVersion": 1})
	local.Call("session/resume", params{"sessionId": e.id, "cwd": site.Work})
	local.Request("session/prompt", e.request("Stay busy.")) // an idle session would be handed over
	model.Await(2)
	server.Restart()
	for e.Call("session/list", params{}).Error != nil { // until the bridge is back
	}
	if said := e.say("Again."); !strings.Contains(said, "open in another acpd") {
		t.Errorf("it said %s", said)
	}
	if status, _ := send(t, server, "POST", "/api/session/prompt", jsonOf(e.request("Again."))); status != 409 {
		t.Errorf("over HTTP it gave %d", status)
	}
	local.HangUp()
	server.Post(t, "session/cancel", params{"sessionId": e.id}, nil)
	e.say("Again.")
	wantShown(t, e, "One.Stay busy.Two.")
}

func TestANewcomerTakesNothingFromThoseWhoAreThere(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.NewModel(t, `call shell {"command":"cat","background":true}`+"\n\ntext Started."))
	server := site.StartServer("--allow", "Bash")
	first := editor{Client: server.Connect()}
	first.Call("initialize", params{"protocolVersion": 1})
	first.id = first.Call("session/new", params{"cwd": site.Work, "additionalDirectories": []string{site.Home},
		"mcpServers": []params{{"name": "tracker", "command": "mcp-server", "args": []string{"basic"}, "env": []params{}}}}).Result["sessionId"]
	first.say("Go.")
	first.HangUp()
	join(server, site, first.id).Call("session/close", params{"sessionId": first.id})

	last := join(server, site, first.id)
	if said := last.say("/jobs") + last.say("/mcp") + jsonOf(last.Call("session/list", params{}).Result); !strings.Contains(said, "Running") || !strings.Contains(said, "tracker") || !strings.Contains(said, "additionalDirectories") {
		t.Errorf("what is left is %s", said)
	}
}

func TestAskUserDoesNotBlockAServersOnlyClientThatCannotShowIt(t *testing.T) {
	model, site, server := served(t, `call ask_user {"questions":[{"question":"Which?","options":["A","B"]}]}`+"\n\ntext A or B?")
	client := server.Connect()
	client.Call("initialize", params{"protocolVersion": 1})
	e := editor{client, client.Call("session/new", params{"cwd": site.Work, "mcpServers": []any{}}).Result["sessionId"]}
	e.say("Go.")
	if result := model.Await(2).Last(); !strings.Contains(result, "ask it in your reply") {
		t.Errorf("the result of ask_user is %q", result)
	}
}
