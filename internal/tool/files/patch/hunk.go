package patch

import (
	"slices"
	"strings"
)

// Hunk is a run of lines in a file, and what becomes of them. One that changes
// nothing only leads the way to the next.
type Hunk struct {
	// Anchors are lines that come before the hunk, outermost first.
	Anchors []string
	Lines   []Line
	// AtEnd says that the hunk reaches the end of the file.
	AtEnd bool
	// These say that the file has no final newline before the hunk, and after it.
	OldUnended, NewUnended bool
}

// Line is a line of a hunk.
type Line struct {
	Mark Mark
	Text string
}

// Mark is what becomes of a line.
type Mark byte

// The marks, as a patch writes them.
const (
	Kept    Mark = ' '
	Removed Mark = '-'
	Added   Mark = '+'
)

// Old returns the lines that the hunk expects to find.
func (h Hunk) Old() []string { return h.without(Added) }

// New returns the lines that it leaves in their place.
func (h Hunk) New() []string { return h.without(Removed) }

func (h Hunk) without(mark Mark) (texts []string) {
	for _, l := range h.Lines {
		if l.Mark != mark {
			texts = append(texts, l.Text)
		}
	}
	return texts
}

// Changes reports whether the hunk adds or removes a line.
func (h Hunk) Changes() bool {
	return slices.ContainsFunc(h.Lines, func(l Line) bool { return l.Mark != Kept })
}

func (s *Section) readUpdate(header line, body []line) error {
	var rest []line
	for _, l := range body {
		switch target, ok := l.field("Move to"); {
		case !ok || l.text[0] == ' ':
			rest = append(rest, l)
		case target == "" || s.MoveTo != "":
			return l.flaw("should name the file's one new path")
		default:
			s.MoveTo = target
		}
	}
	for len(rest) > 0 {
		if rest[0].text == "" {
			rest = rest[1:]
			continue
		}
		hunk, length, err := readHunk(rest)
		if err != nil {
			return err
		}
		if rest = rest[length:]; len(hunk.Lines) > 0 {
			s.Hunks = append(s.Hunks, hunk)
		}
	}
	if s.MoveTo == "" && !slices.ContainsFunc(s.Hunks, Hunk.Changes) {
		return header.flaw(`is followed by no change; start lines to remove with "-", and lines to add with "+"`)
	}
	return nil
}

// readHunk reads the first hunk in lines, and says how many it took.
func readHunk(lines []line) (h Hunk, n int, err error) {
	var numbered bool
	for ; n < len(lines) && strings.HasPrefix(lines[n].text, "@@"); n++ {
		anchor, hadNumbers := readAnchor(lines[n].text)
		if numbered = numbered || hadNumbers; anchor != "" {
			h.Anchors = append(h.Anchors, anchor)
		}
	}
	spacing := 0 // how many of the last lines are empty, without even a mark
	for ; n < len(lines) && !h.AtEnd && !strings.HasPrefix(lines[n].text, "@@"); n++ {
		switch l := lines[n]; {
		case l.text == "":
			h.Lines, spacing = append(h.Lines, Line{Mark: Kept}), spacing+1
		case slices.Contains([]Mark{Kept, Removed, Added}, Mark(l.text[0])):
			h.Lines, spacing = append(h.Lines, Line{Mark(l.text[0]), l.text[1:]}), 0
		case l.is("End of File"):
			h.AtEnd = true
		case l.deniesNewline() && len(h.Lines) > 0:
			mark := h.Lines[len(h.Lines)-1].Mark
			h.OldUnended, h.NewUnended = h.OldUnended || mark != Added, h.NewUnended || mark != Removed
		default:
			return h, n, l.flaw(`should start with " " (context), "-" (remove), "+" (add) or "@@" (the next hunk)`)
		}
	}
	// Empty lines before the next hunk may be context, but cannot be all of it.
	if len(h.Old()) == spacing {
		h.Lines = h.Lines[:len(h.Lines)-spacing]
	}
	if numbered && h.Changes() && h.Old() == nil && !h.AtEnd {
		return h, n, lines[0].flaw("places new lines by number alone; give the lines around them as context")
	}
	return h, n, nil
}

// readAnchor drops the line numbers of a unified diff, which models get wrong.
func readAnchor(text string) (anchor string, numbered bool) {
	anchor = strings.TrimPrefix(text[len("@@"):], " ")
	ranges, rest, _ := strings.Cut(anchor, "@@")
	if numbered = strings.HasPrefix(ranges, "-") && strings.Contains(ranges, "+") && strings.Trim(ranges, "-+, 0123456789") == ""; numbered {
		anchor = strings.TrimPrefix(rest, " ")
	}
	return strings.TrimRight(strings.TrimSuffix(anchor, "@@"), " \t"), numbered
}
