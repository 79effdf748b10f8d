package files

import (
	"fmt"
	"strings"

	"acpd/internal/tool/files/textfile"
)

const blanks = " \t"

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// matchLoosely finds the one place that differs from old only in the blanks
// within lines, and fits the replacement to it.
func matchLoosely(file textfile.File, old, replacement string) (textfile.Replacement, error) {
	if strings.TrimSpace(old) == "" {
		return textfile.Replacement{}, miss(file, old, replacement)
	}
	// A blank at either end of old must meet the end of a line, or " x" would match in "max".
	var lead, trail string
	if isBlank(old[0]) {
		lead = "\n"
	}
	if isBlank(old[len(old)-1]) {
		trail = "\n"
	}
	core := squeeze(old)
	needle, haystack := lead+core+trail, lead+squeeze(file.Text)
	if trail != "" || !strings.HasSuffix(haystack, "\n") {
		haystack += "\n"
	}

	starts, count := findAll(haystack, needle)
	if count == 0 {
		return textfile.Replacement{}, miss(file, old, replacement)
	}
	if !unique(haystack, needle) {
		return textfile.Replacement{}, ambiguous(file, lineNumbers(haystack[len(lead):], starts), count,
			" if whitespace is ignored, and nowhere exactly", "Copy it exactly, with enough neighbouring lines to single one out")
	}

	before := countSolid(haystack[len(lead) : len(lead)+starts[0]])
	r := textfile.Replacement{Start: findSolid(file.Text, before), End: findSolid(file.Text, before+countSolid(core)-1) + 1}
	if r.End > len(file.Text) { // old ends with a newline that the file lacks
		r.End = len(file.Text)
		old, replacement = strings.TrimSuffix(old, "\n"), strings.TrimSuffix(replacement, "\n")
	}
	for trail != "" && r.End < len(file.Text) && isBlank(file.Text[r.End]) {
		r.End++
	}
	lineStart := strings.LastIndexByte(file.Text[:r.Start], '\n') + 1
	atLineStart := old[0] != '\n' && strings.Trim(file.Text[lineStart:r.Start], blanks) == ""
	if atLineStart {
		r.Start = lineStart
	}

	matched, firstIndent := file.Text[r.Start:r.End], indentOf(file.Text[lineStart:])
	var ok bool
	r.New, ok = reindent(file.Text, matched, old, replacement, firstIndent, atLineStart)
	if !ok || !newReindentedEdit(file.Text, matched, old, replacement, r.New, firstIndent).isCertain() {
		return r, fmt.Errorf("old_string differs from %s in how its lines are nested or indented, so new_string's indentation is unclear. Copy these lines exactly, and indent new_string to match:\n%s",
			file.Name, excerpt(file.Text, lineAt(file.Text, r.Start), countLines(old)))
	}
	return r, nil
}

// squeeze drops the blanks at the ends of each line, and shortens other runs to one space.
func squeeze(text string) string {
	out := make([]byte, 0, len(text))
	for i := range len(text) {
		if isBlank(text[i]) {
			continue
		}
		if len(out) > 0 && isBlank(text[i-1]) && text[i] != '\n' && out[len(out)-1] != '\n' {
			out = append(out, ' ')
		}
		out = append(out, text[i])
	}
	return string(out)
}

// Squeezing keeps every solid byte, one that is not a blank, so counting them
// leads from a place in the squeezed text back to the real one.
func countSolid(squeezed string) int { return len(squeezed) - strings.Count(squeezed, " ") }

// findSolid returns the offset of the solid byte that has n before it, or else len(text).
func findSolid(text string, n int) int {
	for i := range len(text) {
		if !isBlank(text[i]) {
			if n == 0 {
				return i
			}
			n--
		}
	}
	return len(text)
}
