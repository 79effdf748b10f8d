//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
	"acpd/kernel"
)

const (
	keywordsAlone = `embeddings = "off"`
	recalled      = "These memories of earlier sessions"
)

// remembering is a site with memory. Its model does as a prompt says: "do TOOL ARGUMENTS", and for a question it takes steps until it has been told a memory.
type remembering struct {
	*testkit.Site
	t    testing.TB
	last atomic.Pointer[testkit.Request]
	// aside answers the requests for facts and dreams.
	aside func(testkit.Request) string
}

func newRemembering(t *testing.T, settings string) *remembering {
	t.Parallel()
	r := &remembering{t: t}
	r.Site = testkit.NewSite(t, testkit.NewModelFunc(t, func(request testkit.Request) string {
		if strings.Contains(string(request.Messages[0].Content), "long-term memory") {
			return r.aside(request)
		}
		r.last.Store(&request)
		prompt, steps := "", 0
		for _, m := range request.Messages {
			if steps++; m.Role == "user" {
				prompt, steps = string(m.Content), 0
			}
		}
		prompt = prompt[strings.LastIndex(prompt, "\n")+1:]
		if call, ok := strings.CutPrefix(prompt, "do "); ok && steps == 0 {
			return "call " + call
		} else if strings.HasSuffix(prompt, "?") && steps < 1000 && !strings.Contains(string(request.Body), recalled) {
			return fmt.Sprintf(`call glob {"pattern":"%d"}`, steps)
		}
		return "text Noted."
	}))
	r.configure(settings)
	return r
}

func (r *remembering) configure(settings string) {
	r.WriteFile(filepath.Join(r.Data, "config.toml"), "[memory]\n"+settings+"\n")
}

// wrapped is a setting that has the real worker leave its process id, after a command of the test's.
func wrapped(t testing.TB, before string) string {
	return fmt.Sprintf("command = ['sh', '-c', '%s; echo $$ > pid; exec %s --memory-worker']\n", before, testkit.Binary(t))
}

func (r *remembering) signal(signal syscall.Signal) {
	text, _ := os.ReadFile(filepath.Join(r.Data, "pid"))
	if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		_ = syscall.Kill(pid, signal)
	}
}

func (r *remembering) run(args ...string) string {
	r.t.Helper()
	out, err := r.Command(args...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("acpd %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (r *remembering) search(text string) (found []kernel.Memory) {
	r.t.Helper()
	if out, err := r.Command("memory", "search", "--json", text).Output(); err != nil || json.Unmarshal(out, &found) != nil {
		r.t.Fatalf("%v: %s", err, out)
	}
	return found
}

// holds reports whether any of memory's files has some text.
func (r *remembering) holds(text string) (found bool) {
	_ = filepath.WalkDir(filepath.Join(r.Data, "memory"), func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		found = found || strings.Contains(string(data), text)
		return nil
	})
	return found
}

func (r *remembering) expect(text string, patterns ...string) {
	r.t.Helper()
	for _, pattern := range patterns {
		pattern, absent := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile(pattern).MatchString(text) == absent {
			r.t.Errorf("%s should be absent: %t, in:\n%.3000s", pattern, absent, text)
		}
	}
}

// told is what the model was last sent, without the system prompt.
func (r *remembering) told() string {
	var text strings.Builder
	for _, m := range r.last.Load().Messages[1:] {
		text.WriteString(string(m.Content) + "\n")
	}
	return text.String()
}

func (r *remembering) open(dir string) editor { return openIn(r.Start("--with-memory"), dir) }

// remember returns the file that the fact is in.
func (e editor) remember(fact string) string {
	return regexp.MustCompile(`/\S+md`).FindString(strings.ReplaceAll(e.say("/remember "+fact), `\`, ""))
}

// until repeats a command, which waits for a process, until its answer holds some text.
func (e editor) until(t testing.TB, command, text string) {
	t.Helper()
	for range 20_000 {
		if strings.Contains(e.say(command), text) {
			return
		}
	}
	t.Fatalf("%s never said %q", command, text)
}

func TestAFactIsRecalledByItsMeaningInAnotherProcess(t *testing.T) {
	r := newRemembering(t, fmt.Sprintf("model_dir = %q", need.MiniLM(t)))
	r.WriteFile(".git/HEAD", "")
	r.WriteFile("sub/file", "")
	first, second, elsewhere := r.open(r.Work), r.open(r.Path("sub")), r.open(r.Home)
	first.say("Deploys go through the staging cluster in Frankfurt first.")
	const question = "Where do releases get tried out before production?"
	second.until(t, "/memory search "+question, "Frankfurt")
	second.say(question)
	r.expect(r.told(), `\(the user in session `+first.id.(string)+`, 20[-\d]+\): "Deploys go through the staging cluster in Frankfurt first."`)

	r.expect(elsewhere.say("/memory search "+question), "Nothing is remembered")
	elsewhere.say(`do memory_search {"query":"Frankfurt deploys"}`)
	r.expect(r.told(), "!staging")
}

func TestNotesAreTheTruth(t *testing.T) {
	r := newRemembering(t, keywordsAlone)
	r.expect(r.open(r.Work).say("/remember"), "say what to remember")
	e := r.open(r.Work)
	path := e.remember("The linter is called quokka.")
	r.expect(e.say("/remember the linter is called  QUOKKA.")+e.say("/remember The password is hunter2!"), "remembered already", "seems to hold a secret")
	e.say("/remember --global Answers should be short.")
	e.say(`do memory_save {"fact":"数据库迁移要先备份"}`)
	text, _ := os.ReadFile(path)
	r.WriteFile(path, "\ufeff# Tools\r\n<!-- wombat -->\r\n"+strings.NewReplacer("quokka", "wombat", "\n", "\r\n").Replace(string(text)))

	later := r.open(r.Work)
	later.say("What is wombat for?")
	r.expect(r.told(), `about the user(?s:.*)"Answers should be short."`, `\(note in .*MEMORY.md, 20[-\d]+\): "Tools: The linter is called wombat."`, "!quokka")
	later.say(`do memory_search {"query":"迁移"}`)
	r.expect(r.told(), "数据库迁移要先备份")
	e.HangUp()
	later.HangUp()

	if err := os.RemoveAll(filepath.Join(r.Data, "memory", "index")); err != nil {
		t.Fatal(err)
	}
	found := r.search("wombat")
	if len(found) != 2 {
		t.Fatalf("a rebuilt index has %+v", found)
	}
	r.run("memory", "forget", found[0].ID, found[1].ID)
	if found = r.search("wombat linter"); len(found) > 0 || r.holds("called wombat") || r.holds("What is wombat") {
		t.Errorf("forgotten, but still there: %+v", found)
	}
	text, _ = os.ReadFile(path)
	r.expect(string(text), "^# Tools\r\n<!-- wombat -->\r\n- 数据库迁移要先备份 \\(.*\\)\r\n$")
}

func TestWhatIsIndexedAndWhatIsNot(t *testing.T) {
	r := newRemembering(t, keywordsAlone)
	r.Env = append(r.Env, "DEPLOY_TOKEN=plainwordvalue")
	r.WriteFile("file", "aardvark")
	r.run("-p", "Off the record: aardvark")
	if out, err := r.Command("memory", "search", "aardvark").CombinedOutput(); err == nil || !strings.Contains(string(out), "never been on") {
		t.Errorf("%v: %s", err, out)
	}
	r.configure(`enabled = "yes"`)
	out, _ := r.Command("memory", "search", "aardvark").CombinedOutput()
	r.expect(string(out), "config.toml", "!never been on")
	r.configure(keywordsAlone)
	with := []string{"--with-memory", "--mode", "bypassPermissions", "-p"}
	r.run(append(with, `do shell {"command":"cat file; echo numbat plainwordvalue >/dev/null; exit 3"}`)...)
	r.run(append(with, "-c", "The numbat key is sk-abcdefghij0123456789abcd")...)
	r.run(append(with, "-c", "Taken back: aardvark")...)
	r.run(append(with, "-c", "/rewind 3 conversation yes")...)
	found := r.search("numbat aardvark")
	r.expect(fmt.Sprint(found), `Ran cat file; echo numbat \[redacted\] >/dev/null; exit 3 \(exit code 3\) tool`, `key is \[redacted\] prompt`, "!aardvark")
	if r.holds("plainwordvalue") || r.holds("sk-abc") {
		t.Error("a secret is stored")
	}

	r.run(append(with, "Another session, on the quoll")...)
	r.run("sessions", "delete", "--yes", found[0].Source)
	if r.holds("numbat") || !r.holds("quoll") || len(r.search("numbat")) > 0 {
		t.Error("deleting a session did not remove just what was indexed from it")
	}
	r.run(append(with, "/remember The quoll is ours.")...)
	if r.run("projects", "delete", "--yes", r.Work); r.holds("quoll") {
		t.Error("a deleted project is remembered")
	}
}

func TestTurnsGoOnWhileTheWorkerIsDown(t *testing.T) {
	r := newRemembering(t, keywordsAlone+"\n"+wrapped(t, "test -e mended || { echo no such module >&2; exit 1; }"))
	e := r.open(r.Work)
	r.expect(e.say(`do memory_search {"query":"x"}`), "worker is down.*exited with code 1; its stderr ends: no such module", "Noted")
	r.expect(r.told(), "Unavailable: ")
	e.say("We call the cache bilby.")
	r.WriteFile(filepath.Join(r.Data, "mended"), "")
	e.until(t, "/memory search bilby", "We call the cache")

	// A worker that hangs holds up no turn, and its answer joins a later step.
	later := r.open(r.Work)
	later.say("/memory search bilby")
	r.signal(syscall.SIGSTOP)
	id := later.Request("session/prompt", later.request("Is bilby slow?"))
	later.Await("a step", func(m testkit.Message) bool { return m.Update()["sessionUpdate"] == "tool_call" })
	r.signal(syscall.SIGCONT)
	later.Response(id)
	r.expect(r.told(), `Is bilby slow(?s:.*)We call the cache bilby`)

	r.signal(syscall.SIGKILL)
	later.say("The queue is a potoroo.")
	later.until(t, "/memory search potoroo", "The queue is")
}

func TestFactsAreWrittenAtRestAndBeforeCompaction(t *testing.T) {
	r := newRemembering(t, keywordsAlone)
	asked := make(chan string, 100)
	r.aside = func(request testkit.Request) string {
		asked <- request.Last()
		_, said, _ := strings.Cut(request.Last(), "The conversation:")
		return fmt.Sprintf("text %q", "- **Project**: We use "+regexp.MustCompile(`dingo|emu|galah`).FindString(said)+".\nuser: Likes tabs.\nproject: The token is ghp_0123456789abcdefghijklmnop")
	}
	r.run("--with-memory", "-p", "It closed before it could rest: dingo")
	r.WriteFile("file", "what a tool has read")
	e := r.open(r.Work)
	e.say(`do read_file {"file_path":"file"}`)
	e.say("Before the summary: emu " + strings.Repeat("and more ", 300))
	e.say("/compact")
	r.expect(<-asked, `User: "Before the summary: emu`, `Agent: "Noted."`, "!what a tool has read")
	e.until(t, "/memory", "We use emu")

	r.configure(keywordsAlone + "\nidle_seconds = 0")
	e.say("And now galah")
	r.expect(<-asked, `Known already:(?s:.*)"We use emu."`, "galah", "!Before the summary")
	e.until(t, "/memory", "We use dingo")
	if list := r.run("memory", "list"); strings.Count(list, "Likes tabs") != 1 || r.holds("ghp_") {
		t.Errorf("a fact is repeated, or a secret kept: %s", list)
	}
}

func TestADreamLosesNothing(t *testing.T) {
	r := newRemembering(t, keywordsAlone)
	e := r.open(r.Work)
	main := e.remember("The port is 80.")
	notes := filepath.Join(filepath.Dir(main), "notes", "old.md")
	r.WriteFile(notes, "- The port is 8080 now. (2030-01-01)\n")
	var reply atomic.Pointer[func() string]
	r.aside = func(testkit.Request) string { return (*reply.Load())() }
	dream := func(answer func() string) string { reply.Store(&answer); return e.say("/memory dream") }

	r.expect(dream(func() string { return "text Sorry, I cannot." }), "stay as they were")
	r.expect(dream(func() string {
		r.WriteFile(notes, "- The port is 8080 now.\n- Edited.\n")
		return "text - The port is 8080."
	}), "changed while")
	r.expect(dream(func() string {
		out, _ := r.Command("--with-memory", "-p", "/memory dream").CombinedOutput()
		r.expect(string(out), "another acpd is at that already")
		return "text - The port is 8080. (2030-01-01)"
	}), "The port is 8080", "!port is 80\\.", "!Edited")
	backups := r.backups(main)
	if _, err := os.Stat(notes); err == nil || len(backups) != 2 || !r.holds("The port is 80. (") || !r.holds("Edited") {
		t.Errorf("the notes are still there, or the backups are %v", backups)
	}

	// One comes by itself once it is due.
	r.WriteFile(notes, "- a\n- b\n- c\n- d\n")
	r.configure(keywordsAlone + "\nidle_seconds = 0\ndream_hours = 0")
	reply.Store(new(func() string { return "text - All in one." }))
	e.say("Hello.")
	e.until(t, "/memory", "All in one")
}

func TestADreamKeepsWhatItsModelMustNotSee(t *testing.T) {
	r := newRemembering(t, keywordsAlone)
	e := r.open(r.Work)
	main := e.remember("The port is 80.")
	var asked atomic.Int32
	r.aside = func(request testkit.Request) string {
		asked.Add(1)
		r.expect(request.Last(), "port is 80", "!hunter2", "!private")
		return "text - Merged."
	}
	r.WriteFile(main, "- The port is 80, caf\xe9.\n")
	if r.expect(e.say("/memory dream"), "not in UTF-8"); asked.Load() > 0 || len(r.backups(main)) > 0 {
		t.Error("a dream that could not be saved was paid for")
	}
	r.WriteFile(main, "- The password is hunter2\n  for tests\n- The port is 80.\n<!-- private\n")
	e.say("/memory dream")
	text, _ := os.ReadFile(main)
	r.expect(string(text), "^- The password is hunter2\n  for tests\n\n<!-- private\n-->\n\n- Merged.\n$")
}

func (r *remembering) backups(main string) []string {
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(main), "backups", "*", "*"))
	return files
}

func TestAResumedSessionIsRememberedWholeAndForgottenEverywhere(t *testing.T) {
	r := newRemembering(t, keywordsAlone)
	r.run("--with-memory", "-p", "First the wallaby")
	r.run("-p", "-c", "Then, with memory off, the echidna")
	r.run("--with-memory", "-p", "-c", "And on again")
	if len(r.search("echidna")) != 1 {
		t.Error("a turn is missing")
	}
	r.run("--with-memory", "-p", "-c", "--fork", "In a fork")
	if r.run("memory", "forget", r.search("wallaby")[0].ID); r.holds("wallaby") || len(r.search("echidna")) != 1 {
		t.Error("forgetting did not remove just that text, from both sessions")
	}
}

func TestARepositoryOfDotfilesJoinsNoProjects(t *testing.T) {
	r := newRemembering(t, keywordsAlone)
	for _, name := range []string{".git/HEAD", "a/file", "b/file"} {
		r.WriteFile(filepath.Join(r.Home, name), "")
	}
	r.open(filepath.Join(r.Home, "a")).say("/remember The cassowary is ours.")
	r.expect(r.open(filepath.Join(r.Home, "b")).say("/memory"), "!cassowary")
}

func TestTheDownloadCanBeWaitedFor(t *testing.T) {
	r := newRemembering(t, "")
	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	r.Env = append(r.Env, "HF_ENDPOINT="+hub.URL)
	if out, err := r.Command("memory", "download").CombinedOutput(); err == nil || !strings.Contains(string(out), "404") {
		t.Errorf("%v: %s", err, out)
	}
	r.configure(keywordsAlone)
	r.expect(r.run("memory", "download"), "ready")
}

func TestWhatIsForgottenStaysSoOnceItsProjectIsDeleted(t *testing.T) {
	r := newRemembering(t, keywordsAlone)
	r.WriteFile(".git/HEAD", "")
	r.WriteFile("sub/file", "")
	below := []string{"--with-memory", "--cwd", r.Path("sub"), "-p"}
	r.run(append(below, "On the bandicoot")...)
	r.run("--with-memory", "-p", "/remember The quoll is ours.")
	r.run("--with-memory", "-p", "At the top, the quoll")
	r.run("memory", "forget", r.search("bandicoot")[0].ID)
	r.run("projects", "delete", "--yes", r.Work)
	r.run(append(below, "-c", "And on the dunnart")...)
	if len(r.search("dunnart")) != 1 || r.holds("bandicoot") || r.holds("quoll") {
		t.Error("the session below is not remembered, or something has come back")
	}
}
