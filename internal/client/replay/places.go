package replay

import (
	"encoding/json"
	"regexp"
	"strings"
)

// places maps the paths of the recorded session to those of the replay.
type places struct {
	moves []move
	// spills pairs the files that hold commands' long output, which have random names.
	spills         map[string]string
	spill, timings *regexp.Regexp
}

type move struct {
	from *regexp.Regexp
	to   string
}

func newPlaces(r *recording, dir, outputDir string) *places {
	p := &places{spills: map[string]string{}, spill: regexp.MustCompile(`shell-\d+\.log`), timings: regexp.MustCompile(`\b\d+\.\d+ ?m?s\b|\(cached\)`)}
	const before, after = `(^|\\[nt]|[^\w./-])`, `($|[^\w.-]|\.\s|\.$)` // so that /a/b is not found in /a/bc or /x/a/b
	p.moves = append(p.moves, move{regexp.MustCompile(`()(?:[A-Z]:)?[/\\][^\s"']*sessions[/\\]+` + regexp.QuoteMeta(r.ID) + `[/\\]+output()`), outputDir})
	for _, old := range []string{r.Dir, r.RealDir} {
		if old != "" {
			p.moves = append(p.moves, move{regexp.MustCompile(before + "(?:" + regexp.QuoteMeta(old) + "|" + regexp.QuoteMeta(inJSON(old)) + ")" + after), dir})
		}
	}
	return p
}

// moved rewrites recorded text for the replay. spell turns a path into the form that the text needs.
func (p *places) moved(text string, spell func(string) string) string {
	for _, m := range p.moves {
		text = m.from.ReplaceAllString(text, "${1}"+strings.ReplaceAll(spell(m.to), "$", "$$")+"${2}")
	}
	return p.spill.ReplaceAllStringFunc(text, func(name string) string {
		if now, ok := p.spills[name]; ok {
			return now
		}
		return name
	})
}

// comparable returns a recorded text and its counterpart, less what differs between any two runs.
func (p *places) comparable(recorded, now string) (string, string) {
	if old, fresh := p.spill.FindString(recorded), p.spill.FindString(now); fresh != "" && p.spills[old] == "" {
		p.spills[old] = fresh
	}
	return p.timings.ReplaceAllString(p.moved(recorded, asItIs), "[time]"), p.timings.ReplaceAllString(now, "[time]")
}

func asItIs(path string) string { return path }

func inJSON(path string) string {
	quoted, _ := json.Marshal(path) // a string cannot fail
	return string(quoted[1 : len(quoted)-1])
}
