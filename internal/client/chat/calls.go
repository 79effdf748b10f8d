package chat

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"acpd/internal/client/chat/tty"
	"acpd/internal/client/remote"
	"acpd/internal/tool/shell"
	"acpd/internal/unified"
)

// How many lines are shown of a call that is not being asked about.
const (
	titleLines   = 4
	runningLines = 3
	outputLines  = 6
	diffLines    = 60
)

// call is shown for good once it has ended, so that those that overlap are not mixed up.
type call struct {
	remote.Call
	// approved is the diff that its question has shown.
	approved []tty.Line
}

func (s *session) call(id string) *call {
	i := slices.IndexFunc(s.calls, func(c *call) bool { return c.ID == id })
	if i < 0 {
		i, s.calls = len(s.calls), append(s.calls, &call{ID: id})
	}
	return s.calls[i]
}

func (s *session) updateCall(update remote.Call) {
	c := s.call(update.ID)
	if c.Apply(update); c.Status != "completed" && c.Status != "failed" {
		if c.Status == "pending" { // so the reply that made it is whole
			s.prose.finish(&s.out)
		}
		return
	}
	s.calls = slices.DeleteFunc(s.calls, func(other *call) bool { return other == c })
	if c.Name == "update_tasks" && c.Status == "completed" && len(diffsOf(c.Call)) == 0 {
		return // the list says it all
	}
	defer s.prose.setApart()
	mark, style := "✓ ", tty.Green
	if c.Status == "failed" {
		mark, style = "✗ ", tty.Red
	}
	title := tty.Lines(tty.Plain, mark, "  ", c.Title)
	title[0][0].Style = style
	s.print(s.clipped(head(title, titleLines))...)

	if lines := s.diff(c.Call); c.Status == "completed" && !slices.EqualFunc(lines, c.approved, slices.Equal) {
		s.print(s.clipped(head(lines, diffLines))...)
	}
	switch output := c.output(); {
	case c.Kind == "execute":
		s.print(s.clipped(tail(output, outputLines))...)
	case c.Kind != "read" || c.Status == "failed":
		s.print(s.clipped(head(output, outputLines))...)
	}
}

// clipped gives each line two rows at most, as one of a minified file could fill the window.
func (s *session) clipped(lines []tty.Line) (clipped []tty.Line) {
	for _, line := range lines {
		clipped = append(clipped, line.Clip(2*s.screen.Columns()))
	}
	return clipped
}

func (c *call) progress() []tty.Line {
	title, _, _ := strings.Cut(c.Title, "\n")
	output := c.output()
	return append([]tty.Line{{{Style: tty.Yellow, Text: "• "}, {Text: title}}}, output[max(len(output)-runningLines, 0):]...)
}

func (c *call) output() (lines []tty.Line) {
	for _, content := range c.Content {
		text := unfenced(content.Content.String())
		if c.Kind == "execute" { // whose colours and progress bars would only be noise when spelt out
			text = shell.Lines([]byte(text))
		}
		if text = strings.TrimRight(text, "\r\n"); content.Type == "content" && text != "" {
			lines = append(lines, tty.Lines(tty.Faint, "  │ ", "  │ ", strings.ReplaceAll(text, "\r\n", "\n"))...)
		}
	}
	return lines
}

// unfenced undoes what keeps an editor from rendering output as Markdown.
func unfenced(text string) string {
	fence, body, _ := strings.Cut(text, "\n")
	if inner, closed := strings.CutSuffix(body, "\n"+fence); closed && strings.HasPrefix(fence, "```") {
		return inner
	}
	return text
}

func leftOut(n int, which string) tty.Line {
	return tty.Line{{Style: tty.Faint, Text: fmt.Sprintf("  … %d %s lines", n, which)}}
}

func head(lines []tty.Line, most int) []tty.Line {
	if over := len(lines) - most; over > 1 {
		return append(lines[:most:most], leftOut(over, "more"))
	}
	return lines
}

func tail(lines []tty.Line, most int) []tty.Line {
	if over := len(lines) - most; over > 1 {
		return append([]tty.Line{leftOut(over, "earlier")}, lines[over:]...)
	}
	return lines
}

func diffsOf(c remote.Call) []remote.CallContent {
	return slices.DeleteFunc(slices.Clone(c.Content), func(content remote.CallContent) bool { return content.Type != "diff" })
}

// diff has no line numbers, as a large file comes as regions that do not say where they lie.
func (s *session) diff(c remote.Call) (lines []tty.Line) {
	for _, d := range diffsOf(c) {
		name, old := d.Path, ""
		if relative, err := filepath.Rel(s.dir, d.Path); err == nil && filepath.IsLocal(relative) {
			name = relative
		}
		if d.OldText == nil {
			name += " (new)"
		} else {
			old = *d.OldText
		}
		lines = append(lines, tty.Line{{Style: tty.Bold, Text: "  " + name}})
		for line := range strings.Lines(unified.Lines(old, d.NewText)) {
			if line = strings.TrimSuffix(line, "\n"); line[0] == '@' {
				line = "…"
			}
			lines = append(lines, tty.Line{{Text: "  "}, {Style: diffStyle(line), Text: line}})
		}
	}
	return lines
}

func diffStyle(line string) tty.Style {
	switch {
	case strings.HasPrefix(line, "+"):
		return tty.Green
	case strings.HasPrefix(line, "-"):
		return tty.Red
	}
	return tty.Faint
}
