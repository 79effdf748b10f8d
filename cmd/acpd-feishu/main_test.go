//go:build unix

package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"acpd/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// rig is a site whose bot is the real one, behind a script that notes its process id and environment.
type rig struct {
	*standIn
	site  *testkit.Site
	model *testkit.Model
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T, program string) *rig {
	t.Parallel()
	r := &rig{standIn: newStandIn(t), model: testkit.NewModel(t, "")}
	r.site = testkit.NewSite(t, r.model)
	r.site.Env = append(r.site.Env, "PATH="+r.site.Home+":/usr/bin:/bin", "BOT_SECRET="+appSecret)
	script := fmt.Sprintf("#!/bin/sh\necho $$ >'%[1]s/pid'\n/usr/bin/env >'%[1]s/env'\nexec '%s'\n", r.site.Home, program)
	syscall.ForkLock.RLock() // a child that inherits the open file would keep it from being run
	defer syscall.ForkLock.RUnlock()
	check(t, os.WriteFile(filepath.Join(r.site.Home, "acpd-feishu"), []byte(script), 0o700))
	r.configure(`allow_users = ["ou_ada"]`)
	return r
}

func (r *rig) configure(more string) {
	draft := filepath.Join(r.site.Data, "draft")
	r.site.WriteFile(draft, fmt.Sprintf("[feishu]\napp_id = %q\napp_secret_env = 'BOT_SECRET'\ndomain = %q\ncwd = %q\n%s\n", appID, r.URL, r.site.Work, more))
	check(r.t, os.Rename(draft, filepath.Join(r.site.Data, "config.toml")))
}

func (r *rig) noted(name string) string {
	data, err := os.ReadFile(filepath.Join(r.site.Home, name))
	check(r.t, err)
	return strings.TrimSpace(string(data))
}

func direct(id, text string) string {
	return eventOf(id, "ou_ada", "oc_direct", "text", `{"text":"`+text+`"}`)
}

// awaitStatus asks until the answer holds want, as a state has no event.
func (r *rig) awaitStatus(server *testkit.Server, want string) {
	r.t.Helper()
	var body []byte
	ticks := time.Tick(20 * time.Millisecond)
	for end := time.Now().Add(patience); !strings.Contains(string(body), want); {
		if now := <-ticks; now.After(end) {
			r.t.Fatalf("the status is %s, not %q", body, want)
		}
		request, err := http.NewRequest(http.MethodPost, server.URL+"/api/_acpd/bots/status", strings.NewReader(`{"platform":"feishu"}`))
		check(r.t, err)
		request.Header.Set("Authorization", "Bearer "+server.Token)
		response, err := http.DefaultClient.Do(request)
		check(r.t, err)
		body, _ = io.ReadAll(response.Body)
		response.Body.Close()
	}
}

func (r *rig) expectDoctor(want string) {
	r.t.Helper()
	if out, _ := r.site.Command("doctor").CombinedOutput(); !strings.Contains(string(out), want) {
		r.t.Errorf("acpd doctor does not say %q:\n%s", want, out)
	}
}

// expectNoSecrets searches what a server has logged, and all of ACPD_HOME.
func (r *rig) expectNoSecrets(logged string, secrets ...string) {
	r.t.Helper()
	texts := map[string]string{"the log": logged}
	check(r.t, filepath.WalkDir(r.site.Data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			texts[path] = string(data)
		}
		return err
	}))
	for place, text := range texts {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				r.t.Errorf("%s holds %s", place, secret)
			}
		}
	}
}

func TestBot(t *testing.T) {
	if testkit.Racing() {
		t.Skip("it only drives the binaries")
	}
	var building sync.WaitGroup
	building.Go(func() { testkit.Binary(t) })
	program := filepath.Join(t.TempDir(), "acpd-feishu")
	out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput()
	if building.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, test := range map[string]func(*testing.T, *rig){
		"repeats": testRepeats, "group": testGroup, "posts": testPosts, "two servers": testTwoServers, "mistakes": testMistakes, "wrong secret": testWrongSecret,
	} {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, program)) })
	}
}

// testRepeats delivers one message again and again: on its connection, after a reconnect, after the bot's crash, and after the server's.
func testRepeats(t *testing.T, r *rig) {
	r.model.Script("hang\ntext One.\n\ntext Two.")
	server := r.site.StartServer()
	r.awaitBot()
	r.deliver(direct("om_1", "remember the number 41"))
	r.model.Await(1)
	r.deliver(direct("om_1", "remember the number 41"))

	check(t, r.socket.CloseNow())
	r.awaitBot()
	r.deliver(direct("om_1", "remember the number 41"))

	pid, err := strconv.Atoi(r.noted("pid"))
	check(t, err)
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	r.model.Release()
	r.awaitBot()
	if p := r.expect("One."); p.Chat != "oc_direct" {
		t.Errorf("the reply went to %+v", p)
	}
	r.deliver(direct("om_1", "remember the number 41"))

	server.Kill()
	server.Restart()
	r.awaitBot()
	r.deliver(direct("om_1", "remember the number 41"))
	r.deliver(direct("om_2", "and now?"))
	r.expect("Two.")
	if sent := string(r.model.Await(2).Body); strings.Count(sent, "remember the number 41") != 1 || !strings.Contains(sent, "One.") {
		t.Errorf("the second request is not the same session's, with the first message once:\n%s", sent)
	}
}

func testGroup(t *testing.T, r *rig) {
	r.model.Script(`call shell {"command":"env | tee env.txt"}` + "\n\ntext Done.")
	r.site.Env = append(r.site.Env, "ANTHROPIC_API_KEY=a-providers-key", "ANTHROPIC_BASE_URL="+r.model.URL, "ACPD_LOG=trace")
	server := r.site.StartServer()
	r.awaitBot()
	r.deliver(`{"schema":"2.0","header":{"event_type":"im.message.receive_v1"},"event":{"message":7}}`)
	r.deliver(eventOf("om_1", "ou_ada", "oc_team", "text", `{"text":"@_user_1 not for the bot"}`, "ou_bob"))
	r.deliver(eventOf("om_2", "ou_ada", "oc_team", "post", `{"content":[[{"tag":"at","user_id":"@_user_1"},{"tag":"text","text":" look"}],[{"tag":"img","image_key":"img_1"}]]}`, "ou_bot"))
	if p := r.expect("env | tee env.txt"); p.ReplyTo != "om_2" {
		t.Errorf("the question went to %+v", p)
	}
	if sent := string(r.model.Await(1).Body); !strings.Contains(sent, "data:image/png;base64,") || strings.Contains(sent, "not for the bot") {
		t.Errorf("the model was sent:\n%s", sent)
	}
	r.deliver(eventOf("om_3", "ou_bob", "oc_team", "text", `{"text":"@_user_1 /1 reject"}`, "ou_bot"))
	r.deliver(eventOf("om_4", "ou_ada", "oc_team", "text", `{"text":"@_user_1 /1 a"}`, "ou_bot"))
	r.expect("Done.")
	if result := r.model.Await(2).Last(); !strings.Contains(result, "ACPD_HOME=") {
		t.Errorf("the command gave %q", result)
	}

	r.awaitStatus(server, `{"state":"connected"}`)
	r.expectDoctor("feishu: connected")
	logged, env := server.Stop(), r.noted("env")
	if !strings.Contains(logged, "ignored the user ou_bob in the chat oc_team") || !strings.Contains(logged, "malformed event") {
		t.Errorf("the log is:\n%s", logged)
	}
	if strings.Contains(env, "a-providers-key") || strings.Contains(env, appSecret) {
		t.Errorf("the bot's environment is:\n%s", env)
	}
	_, workerToken, _ := strings.Cut(env, "ACPD_WORKER_TOKEN=")
	r.expectNoSecrets(logged, appSecret, "tenant-token", strings.Fields(workerToken)[0])
	r.expectDoctor("feishu: set up, and starts with acpd serve")
}

func testPosts(t *testing.T, r *rig) {
	const mention = `<at user_id="all">everyone</at>`
	code := strings.Repeat(strings.Repeat("<&>", 30)+"\n", 100) + mention
	r.model.Script("text " + strconv.Quote(mention+"\n```go\n"+code+"\n```") + "\n\ntext Plain.\n\ntext Refused.")
	server := r.site.StartServer()
	r.awaitBot()
	r.awaitStatus(server, "connected")
	r.revokeToken()
	r.refusals <- codeTooFrequent
	r.refusals <- codeRateLimited
	r.deliver(direct("om_1", "long"))
	elements := r.expect("everyone").Elements
	if prose := elements[0]; prose.Tag != "md" || strings.Contains(prose.Text, "<at") {
		t.Errorf("a mention went out as %+v", prose)
	}
	for !strings.HasSuffix(elements[len(elements)-1].Text, mention) {
		elements = append(elements, r.expect("<").Elements...)
	}
	var pieces []string
	for _, piece := range elements[1:] {
		if pieces = append(pieces, piece.Text); piece.Tag != "code_block" || piece.Language != "GO" {
			t.Errorf("code went out as %+v", piece)
		}
	}
	if len(pieces) != 3 || strings.Join(pieces, "\n") != code {
		t.Errorf("the code went out in these pieces: %q", pieces)
	}

	const codeBadContent, codeWithdrawn = 230001, 230011
	r.refusals <- codeWithdrawn
	r.refusals <- codeWithdrawn
	r.refusals <- codeBadContent
	r.deliver(eventOf("om_2", "ou_ada", "oc_team", "text", `{"text":"@_user_1 short"}`, "ou_bot"))
	if p := r.expect("Plain."); p.Chat != "oc_team" || p.Elements[0].Tag != "text" {
		t.Errorf("the last resort was %+v", p)
	}
	r.refusals <- codeBadContent
	r.refusals <- codeBadContent
	r.deliver(direct("om_3", "again"))
	r.expect("A message is missing here")
	r.expectNoSecrets(server.Stop(), "tenant-token")
}

// tlsFlags borrows the certificate of Go's test servers.
func (r *rig) tlsFlags() []string {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	pair, path := lender.TLS.Certificates[0], r.site.Path("server.pem")
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	check(r.t, err)
	r.site.WriteFile(path, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return []string{"--tls-cert", path, "--tls-key", path}
}

func testTwoServers(t *testing.T, r *rig) {
	r.model.Script("text One.\n\ntext Still.\n\ntext Two.")
	first := r.site.StartServer(r.tlsFlags()...)
	r.awaitBot()
	second := r.site.StartServer()
	r.awaitStatus(second, "standby")
	r.deliver(direct("om_1", "first"))
	r.expect("One.")
	if len(r.sockets) > 0 {
		t.Fatal("both servers have connected")
	}
	r.configure(`allow_users = ["ou_ada", "ou_bob"]`) // which must not move the bot away from its sessions
	r.awaitBot()
	r.deliver(direct("om_3", "still"))
	r.expect("Still.")
	first.Stop()
	r.awaitBot()
	r.deliver(direct("om_2", "second"))
	r.expect("Two.")
}

// testMistakes mends one after another, under a server that keeps working.
func testMistakes(t *testing.T, r *rig) {
	script := filepath.Join(r.site.Home, "acpd-feishu")
	check(t, os.Rename(script, script+".away"))
	check(t, os.Remove(filepath.Join(r.site.Data, "config.toml")))
	server := r.site.StartServer()
	r.awaitStatus(server, `"unavailable":"feishu"`)

	r.configure(`allow_users = "ou_ada"`)
	r.awaitStatus(server, "config.toml:6: allow_users is not a list")
	server.Post(t, "session/new", object{"cwd": r.site.Work}, nil)
	r.configure(`allow_users = ["ou_bob"]`)
	r.awaitStatus(server, "neither beside acpd nor on PATH")
	r.expectDoctor("go install ./cmd/acpd-feishu")

	check(t, os.Rename(script+".away", script))
	r.awaitBot()
	r.deliver(direct("om_1", "/new"))
	r.configure(`allow_users = ["ou_ada"]`)
	r.awaitBot()
	r.deliver(direct("om_2", "/help"))
	r.expect("Send me text")
	r.configure(`allow_users = ["ou_bob]`)
	r.awaitStatus(server, "config.toml:6")
}

func testWrongSecret(t *testing.T, r *rig) {
	r.site.Env = append(r.site.Env, "BOT_SECRET=a-wrong-secret")
	r.model.Script("text Fine.")
	server := r.site.StartServer()
	r.awaitStatus(server, "app secret invalid: [redacted] (code 10014)")
	r.expectDoctor("app secret invalid")
	var session struct{ SessionID string }
	server.Post(t, "session/new", object{"cwd": r.site.Work}, &session)
	server.Post(t, "session/prompt", object{"sessionId": session.SessionID, "prompt": []object{{"type": "text", "text": "Hello"}}}, nil)
	logged := server.Stop()
	if strings.Count(logged, "app secret invalid") != 1 {
		t.Errorf("the failure is not logged once:\n%s", logged)
	}
	r.expectNoSecrets(logged, "a-wrong-secret")
}
