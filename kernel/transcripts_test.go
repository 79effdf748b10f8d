package kernel_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/testkit"
	"acpd/kernel"
	"acpd/toolbridge"
)

// library is a kernel with one closed session that has some of everything. Its model fails the test on an invalid request.
type library struct {
	*kernel.Service
	t        *testing.T
	home, id string
	sent     chan []byte // the first requests
}

func newLibrary(t *testing.T) *library {
	l := &library{t: t, home: t.TempDir(), sent: make(chan []byte, 100)}
	model := testkit.NewModelFunc(t, func(r testkit.Request) string {
		select {
		case l.sent <- r.Body:
		default:
		}
		switch body := string(r.Body); {
		case strings.Contains(body, "Write the summary now"):
			return "text A summary."
		case strings.LastIndex(body, "Launch") > strings.LastIndex(body, "lift-off"):
			return "thought Two of them.\ntext Here goes.\ncall launch {}\ncall launch {}"
		}
		return "text " + strings.Repeat("Done. ", 50)
	})
	for _, variable := range slices.Concat(testkit.NoLocalServers(t), model.Env(), []string{"HOME=" + t.TempDir()}) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	app := must(kernel.Start(t.Context(), kernel.Options{Home: l.home, Tools: []toolbridge.Tool{launcher("launch")}, SlashCommands: []actor.SlashCommand{{
		Name: "back",
		Run: func(ctx context.Context, session actor.Session, _ string) (string, error) {
			prompts := must(session.Prompts(ctx))
			return "Rewound.", session.Rewind(ctx, prompts[len(prompts)-1].Seq-1)
		},
	}}}))
	t.Cleanup(func() { must(0, app.Close()) })
	l.Service = app.Service()
	l.id = must(l.NewSession(kernel.Setup{Dir: t.TempDir(), Change: kernel.Change{Mode: new(event.ModeBypass)}})).ID
	l.ask(l.id, event.Text("Look."), event.Image("image/png", []byte("\x89PNG\r\n\x1a\n\xff")))
	for _, text := range []string{"Launch.", "/compact", "A mistake.", "/back", "Launch <again>."} {
		l.ask(l.id, event.Text(text))
	}
	must(0, l.CloseSession(l.id))
	return l
}

func (l *library) ask(id string, content ...event.Content) {
	l.t.Helper()
	if _, err := must(l.Prompt(id, actor.Prompt{Content: content})).Wait(); err != nil {
		l.t.Fatal(err)
	}
}

// goOn has a stored session make a request, and deletes it.
func (l *library) goOn(id string) {
	l.t.Helper()
	must(l.OpenSession(id, kernel.Setup{}))
	l.ask(id, event.Text("Go on."))
	must(0, l.DeleteSession(id))
}

func (l *library) export(id string, format kernel.Format) string {
	var out strings.Builder
	must(l.Export(l.t.Context(), id, format, &out))
	return out.String()
}

func (l *library) load(text string, options kernel.ImportOptions) (id string, err error) {
	summary, _, err := l.Import(l.t.Context(), strings.NewReader(text), options)
	return summary.ID, err
}

func TestExportImportAndExportGiveTheSameBytes(t *testing.T) {
	l := newLibrary(t)
	own := l.export(l.id, kernel.JSONL)
	later := strings.ReplaceAll(own, `"data":{"`, `"mood":1.50,"data":{"later":["\u00e9<"],"`)
	later = strings.ReplaceAll(later, `"type":"titled"`, `"type":"from_the_future"`)
	for _, file := range []string{own, later} {
		must(0, l.DeleteSession(l.id))
		if must(l.load(file, kernel.ImportOptions{})); l.export(l.id, kernel.JSONL) != file || !strings.Contains(file, `"base64"`) {
			t.Errorf("got\n%s\nwant\n%s", l.export(l.id, kernel.JSONL), file)
		}
	}
	for _, copied := range []string{must(l.load(later, kernel.ImportOptions{NewID: true})), must(l.Fork(l.id, kernel.Branch{})).ID} {
		if got := l.export(copied, kernel.JSONL); strings.Count(got, `"mood":1.50`) != strings.Count(later, `"mood"`) || strings.Count(got, `"later"`) != strings.Count(later, `"later"`) {
			t.Errorf("a copy lost fields:\n%s", got)
		}
	}
}

func TestWhateverIsImportedGivesAValidRequest(t *testing.T) {
	l := newLibrary(t)
	lines, number := slices.Collect(strings.Lines(l.export(l.id, kernel.JSONL))), regexp.MustCompile(`"seq":\d+`)
	accepted := 0
	const seeds = 100
	for seed := range uint64(seeds) {
		random, mutant := rand.New(rand.NewPCG(seed, 0)), slices.Clone(lines)
		for range 1 + random.IntN(2) {
			i, j := 1+random.IntN(len(mutant)-1), 1+random.IntN(len(mutant)-1)
			switch random.IntN(4) {
			case 0:
				mutant[i] = `{"v":1,"seq":1,"time":"2026-01-01T00:00:00Z","type":"unknown","data":{}}` + "\n"
			case 1:
				mutant[i] = mutant[max(i-1-random.IntN(4), 1)]
			case 2:
				mutant[i], mutant[j] = mutant[j], mutant[i]
			case 3:
				mutant = mutant[:max(i, 2)]
			}
		}
		seq := 0
		file := number.ReplaceAllStringFunc(strings.Join(mutant, ""), func(string) string { seq++; return fmt.Sprint(`"seq":`, seq) })
		id, err := l.load(file, kernel.ImportOptions{NewID: true})
		if _, refused := errors.AsType[*kernel.Invalid](err); err == nil {
			accepted++
			l.export(id, kernel.Markdown)
			l.goOn(id)
		} else if !refused || !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("got %v", err)
		}
		if t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, file)
		}
	}
	if left := must(os.ReadDir(filepath.Join(l.home, "sessions"))); accepted < seeds/10 || accepted > seeds*9/10 || len(left) != 1 {
		t.Errorf("accepted %d, and left %v", accepted, left)
	}
}

func TestWhateverIsRecoveredGivesAValidRequestAndCanBeImported(t *testing.T) {
	l := newLibrary(t)
	file := l.export(l.id, kernel.JSONL)
	for seed := range uint64(25) {
		random, id := rand.New(rand.NewPCG(seed, 0)), must(l.load(file, kernel.ImportOptions{NewID: true}))
		path := filepath.Join(l.home, "sessions", id, "transcript.db")
		data := must(os.ReadFile(path))
		for range 1 + random.IntN(4) {
			from := 1 + random.IntN(strings.Count(file, `"seq"`))
			for seq := range 1 + random.IntN(8) {
				data = bytes.ReplaceAll(data, fmt.Appendf(nil, `"seq":%d,`, from+seq), fmt.Appendf(nil, `"???":%d,`, from+seq))
			}
		}
		must(0, os.WriteFile(path, data, 0o600))
		recovered := l.export(id, kernel.JSONL)
		copied, err := l.load(recovered, kernel.ImportOptions{NewID: true})
		if l.goOn(id); err != nil || t.Failed() {
			t.Fatalf("seed %d: %v\n%s", seed, err, recovered)
		}
		must(0, l.DeleteSession(copied))
	}
}

func TestAForkAtAnyPromptRepeatsItsParentsRequest(t *testing.T) {
	l := newLibrary(t)
	drain := func() (bodies []string) {
		for len(l.sent) > 0 {
			bodies = append(bodies, string(<-l.sent))
		}
		return bodies
	}
	originals := drain()
	for n, content := range [][]event.Content{
		{event.Text("Look."), event.Image("image/png", []byte("\x89PNG\r\n\x1a\n\xff"))}, {event.Text("Launch.")}, {event.Text("Launch <again>.")},
	} {
		fork := must(l.OpenFork(l.id, kernel.Branch{BeforePrompt: n + 1}, kernel.Setup{}))
		l.ask(fork.ID, content...)
		if first := drain()[0]; !slices.Contains(originals, first) || fork.Cost != 0 {
			t.Errorf("before prompt %d, at a cost of %v, it sent %s", n+1, fork.Cost, first)
		}
	}
}

func TestAForkFindsShortenedResultsInItsOwnFolder(t *testing.T) {
	l := newLibrary(t)
	file := strings.Replace(l.export(l.id, kernel.JSONL), `"summary":`, `"saved_in":"/elsewhere","summary":`, 1)
	fork := must(l.Fork(must(l.load(file, kernel.ImportOptions{NewID: true})), kernel.Branch{}))
	found := ""
	for e, err := range l.Events(fork.ID) {
		if compacted, ok := must(e, err).Body.(event.Compacted); ok {
			found = compacted.SavedIn
		}
	}
	if found != filepath.Join(l.home, "sessions", fork.ID, "output") {
		t.Errorf("got %q", found)
	}
}

func TestMarkdownMarksWhatWasRewoundAndCompacted(t *testing.T) {
	l := newLibrary(t)
	got := regexp.MustCompile(`(?m)^(#+ [^,\n]+|\*\*(Compacted|Rewound|Attached|Call)\S*)`).FindAllString(l.export(l.id, kernel.Markdown), -1)
	want := []string{"# Look.", "## Prompt 1", "**Attached:**", "## Prompt 2", "**Call:**", "**Call:**", "**Compacted.**",
		"## Rewound prompt", "**Call:**", "**Call:**", "**Rewound.**", "## Prompt 3", "**Call:**", "**Call:**"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
