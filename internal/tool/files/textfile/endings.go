package textfile

import "strings"

// endingFinder says which line ending is in use at a place in a source.
type endingFinder struct {
	source string
	// ending is the answer for every offset before until.
	ending string
	until  int
}

// at returns the ending of the line that holds offset, or of the last line
// that has one, or else "". It takes offsets in ascending order.
func (e *endingFinder) at(offset int) string {
	if offset < e.until {
		return e.ending
	}
	if i := strings.IndexByte(e.source[offset:], '\n'); i >= 0 {
		e.until = offset + i + 1
		e.ending = endingOf(e.source[:e.until])
	} else {
		e.until = len(e.source) + 1
		e.ending = endingOf(e.source[:strings.LastIndexByte(e.source, '\n')+1])
	}
	return e.ending
}

func endingOf(line string) string {
	switch {
	case strings.HasSuffix(line, "\r\n"):
		return "\r\n"
	case strings.HasSuffix(line, "\n"):
		return "\n"
	}
	return ""
}

// restoreEndings gives text the line endings of the source that it replaces,
// or else the ending that surrounds it.
func restoreEndings(old, text, surrounding string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	switch all, crlf := strings.Count(old, "\n"), strings.Count(old, "\r\n"); {
	case all == 0:
		return strings.ReplaceAll(text, "\n", surrounding)
	case crlf == all:
		return strings.ReplaceAll(text, "\n", "\r\n")
	case crlf == 0:
		return text
	}

	// The endings are mixed. A line that stays keeps its own, and a new line
	// takes that of the line whose place it takes.
	oldLines, newLines := strings.SplitAfter(old, "\n"), strings.SplitAfter(text, "\n")
	origins := pairLines(strings.SplitAfter(strings.ReplaceAll(old, "\r\n", "\n"), "\n"), newLines)
	lastEnded := len(oldLines) - 2
	var out strings.Builder
	place := -1
	for i, line := range newLines {
		place++
		if origin, ok := origins[i]; ok {
			place = origin
		}
		if body, ended := strings.CutSuffix(line, "\n"); ended {
			line = body + endingOf(oldLines[min(place, lastEnded)])
		}
		out.WriteString(line)
	}
	return out.String()
}

// pairLines maps the index of each line of after that was already in before
// to its index there. It is Heckel's diff, which takes linear time: start from
// both ends and from each line that occurs once, and spread to equal neighbours.
func pairLines(before, after []string) map[int]int {
	origins, taken := map[int]int{}, make([]bool, len(before))
	spread := func(b, a, step int) {
		for ; b >= 0 && a >= 0 && b < len(before) && a < len(after); b, a = b+step, a+step {
			if _, paired := origins[a]; paired || taken[b] || before[b] != after[a] {
				return
			}
			origins[a], taken[b] = b, true
		}
	}
	spread(0, 0, +1)
	spread(len(before)-1, len(after)-1, -1)

	const repeated = -1
	only := map[string]int{}
	for b, line := range before {
		if _, again := only[line]; again {
			b = repeated
		}
		only[line] = b
	}
	for a, line := range after {
		if b, ok := only[line]; ok && b != repeated && !taken[b] {
			spread(b, a, +1)
			spread(b-1, a-1, -1)
		}
	}
	return origins
}
