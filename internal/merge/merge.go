// Package merge combines two sets of changes to a text, line by line.
package merge

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// hunk replaces the lines from start up to end.
type hunk struct {
	start, end int
	text       string
}

// IsText judges as git does.
func IsText(data []byte) bool { return !bytes.Contains(data, []byte{0}) }

// Three returns base with the changes that led to a and those that led to b.
// It fails if any two of them differ and overlap, or even touch.
func Three(base, a, b []byte) (merged []byte, ok bool) { return three(base, a, b, false) }

// Overrule is [Three], except that a change of a's gives way to any of b's that it clashes with.
func Overrule(base, a, b []byte) (merged []byte, ok bool) { return three(base, a, b, true) }

func three(base, a, b []byte, overrule bool) (merged []byte, ok bool) {
	if !IsText(base) || !IsText(a) || !IsText(b) {
		return nil, false
	}
	ofA, ofB := hunks(base, a), hunks(base, b)
	if overrule {
		ofA = slices.DeleteFunc(ofA, func(h hunk) bool {
			i, _ := slices.BinarySearchFunc(ofB, h.start, func(other hunk, start int) int { return other.end - start })
			return i < len(ofB) && ofB[i].start <= h.end
		})
	}
	all := slices.Concat(ofA, ofB)
	slices.SortStableFunc(all, func(x, y hunk) int { return x.start - y.start })
	lines, copied := slices.Collect(bytes.Lines(base)), 0
	for i, h := range slices.Compact(all) {
		if i > 0 && h.start <= copied {
			return nil, false
		}
		merged = append(append(merged, bytes.Join(lines[copied:h.start], nil)...), h.text...)
		copied = h.end
	}
	return append(merged, bytes.Join(lines[copied:], nil)...), true
}

// hunks reads them from a unified diff, which is all that the library offers.
func hunks(from, to []byte) (found []hunk) {
	_, unified, _ := bytes.Cut(diff.Diff("", from, "", to), []byte("\n+++ \n"))
	var added bytes.Buffer
	at, start, last := 0, -1, byte(0)
	flush := func() {
		if start >= 0 {
			found, start = append(found, hunk{start, at, added.String()}), -1
			added.Reset()
		}
	}
	for line := range strings.Lines(string(unified)) {
		if start < 0 && (line[0] == '-' || line[0] == '+') {
			start = at
		}
		switch line[0] {
		case '@':
			flush()
			var count int
			if _, _ = fmt.Sscanf(line, "@@ -%d,%d", &at, &count); count > 0 {
				at--
			}
		case ' ':
			flush()
			at++
		case '-':
			at++
		case '+':
			added.WriteString(line[1:])
		case '\\': // the line before has no newline
			if last == '+' {
				added.Truncate(added.Len() - 1)
			}
		}
		last = line[0]
	}
	flush()
	return found
}

// CountChangedLines returns the number of lines that are removed or added between from and to.
func CountChangedLines(from, to []byte) (count int) {
	for _, h := range hunks(from, to) {
		count += h.end - h.start + strings.Count(h.text, "\n")
	}
	return count
}
