package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"acpd/internal/testkit"
)

var kills = flag.Int("kills", 40, "how often TestKills kills acpd")

const (
	filesPerTurn    = 30
	killsPerSession = 10
)

// TestKills kills the real binary at random moments of turns and rewinds. The
// next process must replay all that was shown, and find no rewind half done.
func TestKills(t *testing.T) {
	const workers = 4
	for worker := range uint64(workers) {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			v := &victim{t: t, random: rand.New(rand.NewPCG(worker, 3))}
			v.site = testkit.NewSite(t, testkit.NewModelFunc(t, work))
			for kill := range *kills / workers {
				if kill%killsPerSession == 0 {
					v.begin(kill)
				}
				v.killOnce()
			}
			t.Logf("%d kills came during a rewind, and %d of them left the files half restored", v.rewinds, v.halfway)
		})
	}
}

// work plays a model that streams, edits, and has a command rewrite many files.
func work(r testkit.Request) string {
	mark, asked := strings.CutPrefix(r.Last()[max(0, strings.LastIndex(r.Last(), "Mark ")):], "Mark ")
	if !asked {
		return "text " + strings.Repeat("All is done. ", 10)
	}
	return fmt.Sprintf("thought Let me see.\ntext %s\ncall write_file {\"file_path\":\"note-%s\",\"content\":\"x\"}\n"+
		`call shell {"command":"for i in $(seq %d); do echo %[2]s > f$i; echo $i; done"}`, strings.Repeat("word ", 20), mark, filesPerTurn)
}

type victim struct {
	*testkit.Client
	t       *testing.T
	site    *testkit.Site
	random  *rand.Rand
	dir     string
	session any
	shown   screen

	marks, rewinds, halfway int
}

func (v *victim) start() {
	v.Client = v.site.Start()
	v.Call("initialize", params{"protocolVersion": 1})
}

func (v *victim) begin(n int) {
	if v.Client != nil {
		v.HangUp()
	}
	v.dir, v.shown = v.site.Path(fmt.Sprint("project", n)), screen{}
	check(v.t, os.Mkdir(v.dir, 0o755))
	// The command's changes must be attributed to it, however loaded the machine is.
	check(v.t, os.WriteFile(filepath.Join(v.site.Data, "config.toml"), []byte("snapshots.short_command_seconds = 3600\n"), 0o600))
	v.start()
	v.session = v.Call("session/new", params{"cwd": v.dir, "mcpServers": []any{}}).Result["sessionId"]
	v.Call("session/set_mode", params{"sessionId": v.session, "modeId": "bypassPermissions"})
	v.Received = nil
}

func (v *victim) prompt(text string) (id string) {
	return v.Request("session/prompt", params{"sessionId": v.session, "prompt": []params{{"type": "text", "text": text}}})
}

func (v *victim) mark() (id string) {
	v.marks++
	return v.prompt(fmt.Sprint("Mark ", v.marks))
}

func (v *victim) killOnce() {
	rewinding := v.random.IntN(3) == 0
	if rewinding {
		v.Response(v.mark())
		v.Response(v.mark())
		v.rewinds++
		last, _ := v.lastPrompt()
		v.dawdle(v.prompt(fmt.Sprintf("/rewind %d yes", last)), v.random.IntN(2) == 0)
	} else {
		v.readSome(v.mark(), v.random.IntN(25))
	}
	v.Kill()
	if rewinding && v.versions() > 1 {
		v.halfway++
	}
	v.shown.show(v.Received)
	if i := slices.IndexFunc(v.Received, func(m testkit.Message) bool { return m.Error != nil }); i >= 0 {
		v.t.Fatalf("%s failed: %s", v.Received[i].Method, v.Received[i].Error.Message)
	}

	v.start()
	if answer := v.Call("session/load", params{"sessionId": v.session, "cwd": v.dir, "mcpServers": []any{}}); answer.Error != nil {
		v.t.Fatalf("the session does not load: %s", answer.Error.Message)
	}
	var replayed screen
	replayed.show(v.Received)
	if flaw := replayed.lacks(v.shown); flaw != "" {
		v.t.Fatalf("the replay differs: %s", flaw)
	}
	v.shown, v.Received = replayed, nil
	// Files and conversation go back together, or not at all.
	_, mark := v.lastPrompt()
	if text, _ := os.ReadFile(filepath.Join(v.dir, "f1")); rewinding && (v.versions() > 1 || string(text) != mark+"\n") {
		v.t.Fatalf("the conversation ends at mark %s, but the files hold %q, in %d versions", mark, text, v.versions())
	}
}

// lastPrompt returns the number and the mark of the conversation's last prompt.
func (v *victim) lastPrompt() (number int, mark string) {
	v.Call("_acpd/review/preview", params{"sessionId": v.session}) // which waits for a restore
	listed := fmt.Sprint(v.Call("_acpd/rewind/list", params{"sessionId": v.session}).Result)
	for _, match := range regexp.MustCompile(`Mark (\d+)`).FindAllStringSubmatch(listed, -1) {
		number, mark = number+1, match[1]
	}
	return number, mark
}

// readSome waits for so many messages, or for the answer.
func (v *victim) readSome(id string, n int) {
	from := len(v.Received)
	v.Await("some messages", func(m testkit.Message) bool { return string(m.ID) == id || len(v.Received) >= from+n })
}

// dawdle keeps busy for a random while: from the request, or from when a random file has been restored.
func (v *victim) dawdle(id string, untilRestoring bool) {
	watched, looks := filepath.Join(v.dir, fmt.Sprint("f", 1+v.random.IntN(filesPerTurn))), v.random.IntN(2000)
	for look := 0; untilRestoring || look < looks; look++ {
		text, _ := os.ReadFile(watched)
		if v.Poll() && string(v.Received[len(v.Received)-1].ID) == id || string(text) != fmt.Sprintln(v.marks) {
			return
		}
	}
}

// versions counts the different texts among the files that each turn's command writes.
func (v *victim) versions() int {
	texts := map[string]bool{}
	for i := range filesPerTurn {
		text, _ := os.ReadFile(filepath.Join(v.dir, fmt.Sprint("f", i+1)))
		texts[string(text)] = true
	}
	return len(texts)
}

// TestEightProcessesShareTheirData has them work in one project, list, rewind and delete, all at once.
func TestEightProcessesShareTheirData(t *testing.T) {
	const processes, rounds = 8, 3
	site := testkit.NewSite(t, testkit.NewModelFunc(t, func(r testkit.Request) string {
		if _, name, asked := strings.Cut(r.Last(), "Write "); asked {
			return fmt.Sprintf("call write_file {\"file_path\":%q,\"content\":\"x\"}\ncall shell {\"command\":\"true\"}", name)
		}
		return "text Done."
	}))
	var working sync.WaitGroup
	for p := range processes {
		working.Go(func() {
			t.Run(fmt.Sprint(p), func(t *testing.T) {
				v := &victim{t: t, site: site.For(t), dir: site.Work}
				v.start()
				call := func(method string, with params) params {
					answer := v.Call(method, with)
					if answer.Error != nil {
						t.Fatalf("%s: %s", method, answer.Error.Message)
					}
					return answer.Result
				}
				for round := range rounds {
					v.session = call("session/new", params{"cwd": v.dir, "mcpServers": []any{}})["sessionId"]
					call("session/set_mode", params{"sessionId": v.session, "modeId": "bypassPermissions"})
					for _, text := range []string{fmt.Sprintf("Write p%d-%d", p, round), "Again.", "/rewind 2 conversation yes"} {
						call("session/prompt", params{"sessionId": v.session, "prompt": []params{{"type": "text", "text": text}}})
					}
					if !strings.Contains(fmt.Sprint(call("session/list", params{})), v.session.(string)) {
						t.Errorf("the list lacks %s", v.session)
					}
				}
				call("session/delete", params{"sessionId": v.session})
				if v.HangUp(); v.Stderr() != "" {
					t.Errorf("acpd logged: %s", v.Stderr())
				}
			})
		})
	}
	working.Wait()

	last := &victim{t: t, site: site}
	last.start()
	sessions, _ := last.Call("session/list", params{}).Result["sessions"].([]any)
	if files, _ := os.ReadDir(site.Work); len(sessions) != processes*(rounds-1) || len(files) != processes*rounds {
		t.Errorf("%d sessions and %d files are left", len(sessions), len(files))
	}
}
