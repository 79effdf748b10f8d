package textfile

import (
	"fmt"
	"strings"

	"acpd/event"
)

const (
	// maxWhole is the largest file that a diff holds whole. Each diff is stored, and sent up to three times.
	maxWhole = 32 << 10
	// maxDiff bounds the text on each side of a change's diffs.
	maxDiff      = 256 << 10
	maxHunks     = 50
	maxLocations = 20
	contextLines = 3
	// maxContext keeps a minified file's one line from counting as context.
	maxContext = 1000
)

// Lines returns the numbers of the lines, after the change, on which its
// first few replacements take effect.
func (c Change) Lines() []int {
	var lines []int
	line, counted := 1, 0
	for _, r := range c.replacements {
		text := Plain(r.New)
		line += strings.Count(c.Before.Text[counted:r.Start], "\n")
		at := line + strings.Count(text[:commonPrefix(c.Before.Text[r.Start:r.End], text)], "\n")
		if len(lines) == 0 || lines[len(lines)-1] != at {
			lines = append(lines, at)
		}
		if len(lines) == maxLocations {
			break
		}
		line, counted = line+strings.Count(text, "\n"), r.End
	}
	return lines
}

// Locations is [Change.Lines] for an editor to follow.
func (c Change) Locations() []event.Location {
	var locations []event.Location
	for _, line := range c.Lines() {
		locations = append(locations, event.Location{Path: c.After.Path, Line: line})
	}
	return locations
}

// Diffs shows the change: the whole text of a file of ordinary size, and
// otherwise the changed regions. If not all fit, it is the whole text again up to maxDiff, and beyond that as many as fit. A move is a deletion and a creation.
func (c Change) Diffs() []event.Diff {
	before := c.Before.Text
	switch {
	case c.removes():
		return []event.Diff{c.diff(before, "")}
	case c.moves():
		gone, come := Change{Before: c.Before, After: c.Before.Absent()}, Change{After: c.After}
		return append(gone.Diffs(), come.diff("", before))
	case max(len(before), len(c.After.Text)) <= maxWhole:
		return []event.Diff{c.diff(before, c.After.Text)}
	}
	var diffs []event.Diff
	rest, room := c.replacements, maxDiff
	oldOffset, countedBytes, addedLineCount := 0, 0, 0
	for len(rest) > 0 && room > 0 && len(diffs) < maxHunks {
		// Replacements whose contexts would touch share a hunk.
		first := narrow(before, rest[0])
		start, end := contextStart(before, first.Start), first.Start
		var hunk strings.Builder
		hunk.WriteString(before[start:end])
		for len(rest) > 0 && hunk.Len() < room {
			r := narrow(before, rest[0])
			if r.Start > end && contextStart(before, r.Start) > contextEnd(before, end) {
				break
			}
			hunk.WriteString(before[end:r.Start])
			hunk.WriteString(r.New)
			rest, end = rest[1:], r.End
		}
		stop := contextEnd(before, end)
		hunk.WriteString(before[end:stop])
		oldOffset, countedBytes = oldOffset+strings.Count(before[countedBytes:start], "\n"), start
		diff := c.diff(before[start:stop], hunk.String())
		diff.OldOffset, diff.NewOffset = oldOffset, oldOffset+addedLineCount
		addedLineCount += strings.Count(hunk.String(), "\n") - strings.Count(before[start:stop], "\n")
		diffs = append(diffs, diff)
		room -= max(stop-start, hunk.Len())
	}
	if len(rest) > 0 && max(len(before), len(c.After.Text)) <= maxDiff {
		return []event.Diff{c.diff(before, c.After.Text)}
	}
	if len(rest) > 0 { // or else the user would approve more than they know of
		last := &diffs[len(diffs)-1]
		last.Truncated = true
		last.New = event.NewBlob(fmt.Sprintf("%s\n[%d more changes to this file are too many to show]\n", last.New.Value, len(rest)))
	}
	return diffs
}

func (c Change) diff(before, after string) event.Diff {
	// A hunk's edge may fall inside a character.
	return event.Diff{
		Path:      c.After.Path,
		Old:       event.NewBlob(strings.ToValidUTF8(clip(before), "")),
		New:       event.NewBlob(strings.ToValidUTF8(clip(after), "")),
		Created:   !c.Before.Exists,
		Deleted:   c.removes(),
		Truncated: max(len(before), len(after)) > maxDiff,
	}
}

func clip(s string) string {
	if len(s) <= maxDiff {
		return s
	}
	return s[:maxDiff] + "\n[the rest is too long to show]\n"
}

// narrow leaves out what a replacement repeats at either end.
func narrow(text string, r Replacement) Replacement {
	r.New = Plain(r.New)
	same := commonPrefix(text[r.Start:r.End], r.New)
	r.Start, r.New = r.Start+same, r.New[same:]
	for r.Start < r.End && r.New != "" && text[r.End-1] == r.New[len(r.New)-1] {
		r.End, r.New = r.End-1, r.New[:len(r.New)-1]
	}
	return r
}

func commonPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func contextStart(text string, at int) int {
	for lines, floor := 0, max(at-maxContext, 0); at > floor; at-- {
		if text[at-1] == '\n' {
			if lines++; lines > contextLines {
				break
			}
		}
	}
	return at
}

func contextEnd(text string, at int) int {
	for lines, ceiling := 0, min(at+maxContext, len(text)); at < ceiling && lines <= contextLines; at++ {
		if text[at] == '\n' {
			lines++
		}
	}
	return at
}
