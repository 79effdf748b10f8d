package simulation

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"acpd/acp"
	"acpd/internal/testkit"
	"acpd/kernel"
)

var seeds = flag.Int("seeds", 60, "how many sessions TestSimulation plays")

func TestMain(m *testing.M) { testkit.Main(m) }

type params = map[string]any

// TestSimulation checks that each prompt is answered once, that a replay holds
// what was shown live, that every request is valid, that no tool runs twice and
// that no goroutine leaks. The test kit's referees judge the first and third, and the bubble the last.
func TestSimulation(t *testing.T) {
	t.Setenv("ACPD_MODEL", "")
	t.Setenv("SIMULATED_KEY", "sk-simulated")
	var played, rewinds, delegated atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d rewinds succeeded, and subagents made %d calls", rewinds.Load(), delegated.Load()); min(rewinds.Load(), delegated.Load()) < played.Load()/10 {
			t.Error("that is too few to have tested them")
		}
	})
	count := uint64(*seeds)
	if testkit.Racing() {
		count = (count + 2) / 3
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			played.Add(1)
			synctest.Test(t, func(t *testing.T) { play(t, seed, &rewinds, &delegated) })
		})
	}
}

// user is the editor's side of one simulation.
type user struct {
	*testkit.Client
	t          *testing.T
	random     *rand.Rand
	world      *world
	home, work string
	session    any
	shown      screen
	read       int      // how many of Received have been looked at
	questions  []string // ids of those that are open
	prompts    int
	nested     bool          // the editor shows subagents as sessions
	child      any           // the latest that it has heard of
	rewinds    *atomic.Int64 // that succeeded, in all seeds
}

func play(t *testing.T, seed uint64, rewinds, delegated *atomic.Int64) {
	u := &user{t: t, rewinds: rewinds, random: rand.New(rand.NewPCG(seed, 1)), home: filepath.Join(t.TempDir(), "data"), work: t.TempDir()}
	u.world, u.nested = newWorld(t, seed), seed%2 == 1
	u.configure()
	u.start()
	u.session = u.Call("session/new", params{"cwd": u.work, "mcpServers": []any{}}).Result["sessionId"]

	for range 40 {
		if u.act(); u.random.IntN(3) > 0 { // otherwise the next act races with this one
			u.catchUp()
		}
	}

	// However rough the ride, the session must still work.
	u.Notify("session/cancel", params{"sessionId": u.session})
	u.catchUp()
	u.world.calm()
	if answer := u.Response(u.prompt("Are you there?")); answer.Result["stopReason"] != "end_turn" {
		t.Errorf("the last prompt ended with %v %+v", answer.Result, answer.Error)
	}
	u.checkRewinds()
	u.restart(false)
	u.load()
	if open := u.shown.unfinished(); open != "" {
		t.Errorf("%s is shown as unfinished: %s", open, u.shown.items[open])
	}
	u.HangUp()
	u.world.checkRuns(u.shown)
	for _, id := range u.shown.order {
		if strings.HasPrefix(id, "call_") && strings.Contains(id, ".") {
			delegated.Add(1)
		}
	}
}

func (u *user) act() {
	switch n := u.random.IntN(100); {
	case n < 25:
		u.prompt(fmt.Sprintf("Prompt %d. %s", u.prompts, strings.Repeat("word ", u.random.IntN(1<<u.random.IntN(12)))))
	case n < 45:
		u.answerQuestion()
		u.world.release()
	case n < 55:
		time.Sleep(time.Duration(u.random.IntN(3000)) * time.Millisecond) // the bubble's clock, for retries
	case n < 58 && u.child != nil:
		u.Notify("session/cancel", params{"sessionId": u.child})
	case n < 62:
		u.Notify("session/cancel", params{"sessionId": u.session})
	case n < 70:
		option := pick(u.random, [2]string{"model", "chat/m"}, [2]string{"model", "messages/m"}, [2]string{"model", "responses/m"},
			[2]string{"mode", "default"}, [2]string{"mode", "bypassPermissions"}, [2]string{"mode", "plan"},
			[2]string{"thought_level", "high"}, [2]string{"thought_level", "default"})
		u.Request("session/set_config_option", params{"sessionId": u.session, "configId": option[0], "value": option[1]})
	case n < 72:
		u.configure()
	case n < 75:
		u.prompt(pick(u.random, "/plan It.", "/plan approve", "/plan drop", "/goal --steps 4 It.", "/goal resume", "/spec It.", "/spec drop", "/tasks clear"))
	case n < 82:
		u.prompt(pick(u.random, "/compact", "/compact", "/context", "/steer faster", "/steer slower", "/queue run", "/queue remove 1", "/queue edit 1 Other."))
	case n < 92:
		u.prompt(pick(u.random, fmt.Sprint("/rewind ", 1+u.random.IntN(3), pick(u.random, "", " yes", " conversation yes", " files yes")), "/rewind undo yes", "/undo all yes"))
	default:
		u.restart(n < 97)
		if u.random.IntN(2) == 0 {
			u.load()
		} else {
			u.open("session/resume")
		}
	}
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func (u *user) prompt(text string) (id string) {
	u.prompts++
	return u.Request("session/prompt", params{"sessionId": u.session, "prompt": []params{{"type": "text", "text": text}}})
}

// configure gives the connections new windows.
func (u *user) configure() {
	text := []byte("model = 'chat/m'\nsnapshots.enabled = false\n") // no command runs here, and git is slow to start
	text = fmt.Appendf(text, "subagents = { depth = 2, concurrent = 2, per_turn = 6, max_steps = 4, timeout_seconds = 5, token_budget = %d }\n", pick(u.random, 0, 8000))
	for _, dialect := range []string{"chat", "messages", "responses"} {
		text = fmt.Appendf(text, "[connections.%s]\ndialect = %[1]q\nbase_url = %q\napi_key_env = 'SIMULATED_KEY'\ncontext_window = %d\n",
			dialect, u.world.model.URL, pick(u.random, 6000, 12000, 17000, 50000))
	}
	file := filepath.Join(u.home, "config.toml")
	check(u.t, errors.Join(os.MkdirAll(u.home, 0o700), os.WriteFile(file+".new", text, 0o600), os.Rename(file+".new", file)))
}

func (u *user) start() {
	u.Client = testkit.Serve(u.t, func(ctx context.Context, in io.Reader, out io.Writer) error {
		app, err := kernel.Start(context.Background(), u.world.options(u.home))
		if err != nil {
			return err
		}
		return errors.Join(acp.Serve(ctx, app.Service(), in, out, acp.Options{}), app.Close())
	})
	u.read, u.questions = 0, nil
	u.Call("initialize", params{"protocolVersion": 1, "clientCapabilities": params{"session": params{"compaction": params{}}, "subagents": u.nested}})
}

// restart plays a crash by putting back the data as it was before acpd closed.
func (u *user) restart(crash bool) {
	if !crash {
		u.HangUp()
		u.look()
		u.start()
		return
	}
	u.catchUp()
	copied := filepath.Join(u.t.TempDir(), "data")
	check(u.t, os.CopyFS(copied, os.DirFS(u.home)))
	u.Kill()
	check(u.t, errors.Join(os.RemoveAll(u.home), os.Rename(copied, u.home)))
	u.start()
}

func (u *user) open(method string) {
	if answer := u.Call(method, params{"sessionId": u.session, "cwd": u.work, "mcpServers": []any{}}); answer.Error != nil {
		u.t.Fatalf("%s: %s", method, answer.Error.Message)
	}
}

// load compares the replay with what was shown before.
func (u *user) load() {
	u.open("session/load")
	var replayed screen
	replayed.show(u.Received)
	if flaw := replayed.lacks(u.shown); flaw != "" {
		u.t.Fatalf("the replay differs: %s", flaw)
	}
	u.shown, u.read = replayed, len(u.Received)
}

// catchUp reads until acpd is at rest.
func (u *user) catchUp() {
	for synctest.Wait(); u.Poll(); {
		synctest.Wait()
	}
	u.look()
}

func (u *user) look() {
	u.shown.show(u.Received[u.read:])
	for _, m := range u.Received[u.read:] {
		if m.Method == "session/request_permission" {
			u.questions = append(u.questions, string(m.ID))
		}
		if m.Update()["sessionUpdate"] == "subagent_update" {
			u.child = m.Update()["sessionId"]
		}
		if m.Error != nil && !expectedFailure(m.Error.Message) {
			u.t.Errorf("%s failed: %s", m.Method, m.Error.Message)
		}
	}
	u.read = len(u.Received)
}

func expectedFailure(message string) bool {
	return slices.ContainsFunc([]string{
		fault, "to write a summary", "the model wrote no summary", "the summary is no shorter",
		"there is no prompt", "that prompt is not waiting", "nothing has been rewound", "has changed since the preview",
		"no plan is waiting", "there is no open", "there is no goal", "pick another mode first",
	}, func(expected string) bool { return strings.Contains(message, expected) })
}

// checkRewinds fails if the model was last sent a prompt that a rewind has dropped.
func (u *user) checkRewinds() {
	listed := fmt.Sprint(u.Call("_acpd/rewind/list", params{"sessionId": u.session}).Result)
	for _, sent := range regexp.MustCompile(`Prompt \d+\.`).FindAllString(u.world.lastRequest(), -1) {
		if !strings.Contains(listed, sent) {
			u.t.Errorf("the model was sent %q, which is not among %s", sent, listed)
		}
	}
	for _, text := range u.shown.items {
		if strings.Contains(text, "Done: dropped") || strings.Contains(text, "Partly done: dropped") {
			u.rewinds.Add(1)
		}
	}
}

func (u *user) answerQuestion() {
	if len(u.questions) > 0 {
		u.Respond([]byte(u.questions[0]), params{"outcome": params{"outcome": "selected", "optionId": pick(u.random, "allow", "allow", "reject", pick(u.random, "default", "approve", "revise", "drop", "1"))}})
		u.questions = u.questions[1:]
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
