package files

import (
	"errors"
	"fmt"
	"strings"

	"acpd/internal/tool/files/textfile"
)

// missedHunk explains why a hunk's old lines are nowhere from line from on.
func (p *placer) missedHunk(h placed, from int) error {
	file, old, replacement := p.file, joinLines(h.Old()), joinLines(h.New())
	if earlier := h; from > 0 && p.match(&earlier, 0) {
		return fmt.Errorf("hunk %d matches %s at line %d, but its @@ line or the hunk before it puts it after line %d. "+
			"Give hunks in the file's order, join those that overlap, and name only a line above the hunk after @@",
			h.number, file.Name, earlier.start+1, from)
	}
	why := fmt.Sprintf(`the context and "-" lines of hunk %d are not in %s.`, h.number, file.Name)
	switch {
	case file.Text == "":
		return errors.New(why + ` The file is empty; give only "+" lines`)
	case numbered(old):
		return errors.New(why + " They start with line numbers, which are not part of the file. Remove each number and the separator after it")
	case len(strings.TrimSpace(replacement)) > 10 && unique(file.Text, replacement):
		why += fmt.Sprintf(" Its result is there, at line %d, so the change may have been made already.",
			lineAt(file.Text, strings.Index(file.Text, replacement)))
	}
	return withNearest(why, file, old)
}

func missedAnchor(file textfile.File, hunk int, anchor string, passed bool) error {
	if passed {
		return fmt.Errorf("the line after @@ in hunk %d, %.80q, is in %s only above the hunk before it. Give hunks in the file's order, with context",
			hunk, anchor, file.Name)
	}
	return withNearest(fmt.Sprintf("the line after @@ in hunk %d, %.80q, is not in %s. Copy a line from above the hunk, or leave the @@ bare.",
		hunk, anchor, file.Name), file, anchor)
}

func ambiguousHunk(file textfile.File, h placed, other int) error {
	first := h.start
	if h.Old() == nil {
		first-- // the anchor
	}
	show := func(line int) string { return excerpt(file.Text, max(line-1, 1), len(h.Old())+3) }
	return fmt.Errorf("hunk %d fits %s both at line %d and at line %d. Add context, or put the line that opens its function or class after the @@:\n%s\n--\n%s",
		h.number, file.Name, first+1, other+1, show(first), show(other))
}
