package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"acpd/internal/tool/files/patch"
	"acpd/internal/tool/files/textfile"
)

// habitRange is how many bytes around a hunk show how a file is indented.
const habitRange = 4 << 10

// applyHunks turns hunks into replacements, and notes what the model may not
// expect. Context is never replaced, so it stays as the file has it.
func applyHunks(file textfile.File, hunks []patch.Hunk) (replacements []textfile.Replacement, notes []string, err error) {
	p := &placer{text: file.Text, file: file}
	all, err := p.placeAll(hunks)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.start, b.start) })

	var edits lineEdits
	ended := file.Text == "" || strings.HasSuffix(file.Text, "\n")
	for _, h := range all {
		lines, err := p.newLines(h)
		if err != nil {
			return nil, nil, err
		}
		edits.add(h, lines)
		if (h.OldUnended || h.NewUnended) && h.start+len(h.Old()) == p.lineCount() {
			ended = !h.NewUnended
		}
		switch {
		case len(notes) == maxPlaces || !h.Changes():
		case h.strictness >= butBlanks:
			notes = append(notes, fmt.Sprintf("Hunk %d for %s differed from the file, at line %d, in whitespace or punctuation. "+
				"The file's own context and indentation were kept.", h.number, file.Name, h.start+1))
		case len(h.trail) == 0 && !h.AtEnd && file.Text != "":
			notes = append(notes, fmt.Sprintf("Hunk %d for %s has no context, so its lines were added at the end.", h.number, file.Name))
		}
	}
	return edits.replacements(&p.finder, ended), notes, nil
}

// newLines returns what a hunk leaves in its place, in the file's indentation.
func (p *placer) newLines(h placed) ([]string, error) {
	if !p.misindented(h) {
		return h.New(), nil
	}
	old := h.Old()
	start, end := p.offset(h.start), p.offset(h.start+len(old))-1
	matched, nearby := p.text[start:end]+"\n", p.text[max(start-habitRange, 0):min(end+habitRange, len(p.text))]
	if h.strictness == butPunctuation {
		matched = strings.Map(typewritten, matched)
	}
	text, ok := reindent(nearby, matched, joinLines(old), joinLines(h.New()), indentOf(matched), true)
	edit := newReindentedEdit(nearby, matched, joinLines(old), joinLines(h.New()), text, indentOf(matched))
	if !ok || !edit.isCertain() || !p.areAddedLinesAligned(h, edit.step) {
		return nil, fmt.Errorf("hunk %d differs from %s in how its lines are nested or indented, so the indentation of its new lines is unclear. Copy these lines exactly:\n%s",
			h.number, p.file.Name, excerpt(p.text, h.start+1, len(old)))
	}
	return strings.Split(text, "\n"), nil
}

// misindented reports whether the model saw the blanks in a hunk's lines wrongly.
// Context that only lacks its mark, and so is one space short, does not show that.
func (p *placer) misindented(h placed) bool {
	at := h.start
	for _, l := range h.Lines {
		if l.Mark == patch.Added {
			continue
		}
		actual := butTrailingBlanks.fold(strings.Map(typewritten, p.line(at)))
		written := butTrailingBlanks.fold(strings.Map(typewritten, l.Text))
		if at++; actual != written && (l.Mark != patch.Kept || actual != " "+written) {
			return true
		}
	}
	return false
}

// lineEdit puts lines in the place of lines [from, to).
type lineEdit struct {
	from, to int
	lines    []string
}

// lineEdits are in order, and no two touch.
type lineEdits []lineEdit

func (e *lineEdits) add(h placed, newLines []string) {
	at := h.start
	for _, l := range h.Lines {
		if l.Mark == patch.Kept {
			at, newLines = at+1, newLines[1:]
			continue
		}
		if len(*e) == 0 || (*e)[len(*e)-1].to < at {
			*e = append(*e, lineEdit{from: at, to: at})
		}
		if last := &(*e)[len(*e)-1]; l.Mark == patch.Added {
			last.lines, newLines = append(last.lines, newLines[0]), newLines[1:]
		} else {
			at++
			last.to = at
		}
	}
}

// replacements leaves a final newline after new last lines only if ended is set.
func (e lineEdits) replacements(f *finder, ended bool) (replacements []textfile.Replacement) {
	for _, edit := range e {
		r := textfile.Replacement{Start: f.offset(edit.from), End: min(f.offset(edit.to), len(f.text)), New: joinLines(edit.lines)}
		if r.Start > len(f.text) { // after a last line that has no newline
			r.Start, r.New = len(f.text), "\n"+r.New
		}
		if edit.to == f.lineCount() && !ended {
			r.New = strings.TrimSuffix(r.New, "\n")
		}
		replacements = append(replacements, r)
	}
	return replacements
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
