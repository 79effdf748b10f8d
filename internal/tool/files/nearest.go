package files

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpd/toolbridge"
)

// minLikeness is the least that is worth suggesting.
const minLikeness = 0.5

// nearestLine finds the passage of text that is most like old, and returns
// the number of its first line that differs. It takes linear time.
func nearestLine(text, old string) (line int, ok bool) {
	lines, wanted := strings.Split(squeeze(text), "\n"), strings.Split(strings.Trim(squeeze(old), "\n"), "\n")

	// Each line that both have votes, by its length, for where the passage starts.
	place, longest := map[string]int{}, 0
	for i, line := range slices.Backward(wanted) {
		place[line] = i
		if len(line) >= len(wanted[longest]) {
			longest = i
		}
	}
	votes, start := map[int]int{}, 0
	for i, line := range lines {
		if j, ok := place[line]; ok && len(line) > 2 {
			if votes[i-j] += len(line); votes[i-j] > votes[start] {
				start = i - j
			}
		}
	}
	if len(votes) == 0 {
		like, best := newLikeness(wanted[longest]), 0.0
		for i, line := range lines {
			if score := like.of(line); score > best {
				start, best = i-longest, score
			}
		}
		if best < minLikeness {
			return 0, false
		}
	}

	line = max(start, 0)
	for line < len(lines)-1 && line-start < len(wanted)-1 && lines[line] == wanted[line-start] {
		line++
	}
	return min(line+1, countLines(text)), true
}

// missingFile names the files beside a missing one that may have been meant.
func missingFile(ws toolbridge.Workspace, path string) error {
	const maxScanned, maxSuggested = 5000, 3
	dir, like := filepath.Dir(path), newLikeness(strings.ToLower(filepath.Base(path)))
	score := func(name string) float64 { return like.of(strings.ToLower(name)) }

	var names []string
	// Outside the workspace, the call was allowed one path and not its folder.
	if ws.Contains(dir) {
		if folder, err := os.Open(dir + string(filepath.Separator)); err == nil {
			names, _ = folder.Readdirnames(maxScanned)
			folder.Close()
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return score(name) < minLikeness || name == filepath.Base(path) })
	if len(names) == 0 {
		return fmt.Errorf("%s does not exist; use glob to find the file", ws.Rel(path))
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(score(b), score(a)), cmp.Compare(a, b)) })
	names = names[:min(len(names), maxSuggested)]
	for i, name := range names {
		names[i] = ws.Rel(filepath.Join(dir, name))
	}
	return fmt.Errorf("%s does not exist; similar names: %s", ws.Rel(path), strings.Join(names, ", "))
}

// likeness scores strings against one, by the pairs of adjacent bytes that they share.
type likeness struct {
	pairs *[1 << 16]bool
	size  int
}

func newLikeness(s string) likeness {
	l := likeness{pairs: new([1 << 16]bool), size: len(s)}
	for i := 1; i < len(s); i++ {
		l.pairs[pairAt(s, i)] = true
	}
	return l
}

// of returns a score from 0 to 1.
func (l likeness) of(s string) float64 {
	shared := 0
	for i := 1; i < len(s); i++ {
		if l.pairs[pairAt(s, i)] {
			shared++
		}
	}
	return 2 * float64(max(min(shared, l.size-1), 0)) / float64(max(len(s)+l.size-2, 1))
}

func pairAt(s string, i int) uint16 { return uint16(s[i-1])<<8 | uint16(s[i]) }
