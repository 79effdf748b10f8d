package files

import "strings"

// gaps puts the file's blanks back between the words of a changed line. The
// model saw them wrongly and did not mean to change them, and they may be
// inside a string.
type gaps map[gapKey][]*gap

// gapKey is a run of blanks as the model wrote it, with the word on one side or both.
type gapKey struct{ before, written, after string }

type gap struct {
	actual string
	used   bool
}

// changedGaps learns from the lines of old_string that new_string does not repeat.
func changedGaps(oldLines, fileLines, newLines []string) gaps {
	repeats := map[string]int{}
	for _, line := range newLines {
		repeats[line]++
	}
	g := gaps{}
	for i, line := range oldLines {
		if repeats[line]--; repeats[line] < 0 {
			g.learn(line, fileLines[i])
		}
	}
	return g
}

// learn pairs the gaps in a line of old_string with those in the file's line.
func (g gaps) learn(oldLine, fileLine string) {
	written, actual := splitGaps(oldLine), splitGaps(fileLine)
	for i := 1; i < min(len(written), len(actual)); i += 2 {
		found := &gap{actual: actual[i]}
		for _, key := range keysAt(written, i) {
			g[key] = append(g[key], found)
		}
	}
}

// restore gives each gap in a line the blanks of the one that it was copied from, if any.
func (g gaps) restore(line string) string {
	parts := splitGaps(line)
	for i := 1; i < len(parts); i += 2 {
		for _, key := range keysAt(parts, i) {
			for len(g[key]) > 0 && g[key][0].used {
				g[key] = g[key][1:]
			}
			if len(g[key]) > 0 {
				parts[i], g[key][0].used = g[key][0].actual, true
				break
			}
		}
	}
	return indentOf(line) + strings.Join(parts, "") + line[max(len(strings.TrimRight(line, blanks)), len(indentOf(line))):]
}

// keysAt lists the surest key first.
func keysAt(parts []string, i int) []gapKey {
	before, written, after := parts[i-1], parts[i], parts[i+1]
	return []gapKey{{before, written, after}, {before, written, ""}, {"", written, after}}
}

// splitGaps returns a line's words at even indexes, and the blanks between them at odd ones.
func splitGaps(line string) (parts []string) {
	line = strings.Trim(line, blanks)
	for start, i := 0, 1; i <= len(line); i++ {
		if i == len(line) || isBlank(line[i]) != isBlank(line[start]) {
			parts, start = append(parts, line[start:i]), i
		}
	}
	return parts
}
