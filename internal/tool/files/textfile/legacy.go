package textfile

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

// In a file that is not UTF-8, only ASCII has a known meaning. The rest is
// handled in opaque runs, which an edit may keep or delete but not split, make
// up or alter. A run includes an ASCII character that could be the second half
// of a double-byte one: in Shift-JIS, 表 ends with the byte of a backslash.

const legacyAdvice = "; or convert the file with iconv, edit it, and convert it back"

var (
	errSplitsRun = errors.New("it is not UTF-8, and the edit starts or ends inside what may be one character. " +
		"Include the text around it, unchanged" + legacyAdvice)
	errAltersRun = errors.New("it is not UTF-8 and its encoding is unknown, so only ASCII can be written to it. " +
		"\uFFFD stands for bytes that cannot be shown: keep each one as it is, with the character after it, or keep none. " +
		"Make smaller edits" + legacyAdvice)
)

// restoreBytes returns text, which is to replace source[start:end], with the
// real bytes in the place of the runs that it repeats.
func restoreBytes(source string, start, end int, text string) (string, error) {
	if splitsRun(source, start) || splitsRun(source, end) {
		return "", errSplitsRun
	}
	oldGaps, oldRuns := splitRuns(source[start:end])
	newGaps, newRuns := splitRuns(text)
	if len(newRuns) == 0 {
		return text, nil
	}
	if !slices.EqualFunc(oldRuns, newRuns, func(run, shown string) bool { return Plain(run) == shown }) {
		return "", errAltersRun
	}
	if mayBeReordered(oldRuns, oldGaps, newGaps) {
		return "", errAltersRun
	}
	var out strings.Builder
	for i, run := range oldRuns {
		out.WriteString(newGaps[i])
		out.WriteString(run)
	}
	out.WriteString(newGaps[len(oldRuns)])
	return out.String(), nil
}

// mayBeReordered reports whether two different runs look alike and the text
// around them changed in several places, as it would if they had been swapped.
func mayBeReordered(runs, oldGaps, newGaps []string) bool {
	var changed []int
	for i := range oldGaps {
		if Plain(oldGaps[i]) != Plain(newGaps[i]) {
			changed = append(changed, i)
		}
	}
	if len(changed) < 2 {
		return false
	}
	byLook := map[string]string{}
	for _, run := range runs[max(changed[0]-1, 0):min(changed[len(changed)-1]+1, len(runs))] {
		if other, ok := byLook[Plain(run)]; ok && other != run {
			return true
		}
		byLook[Plain(run)] = run
	}
	return false
}

// splitRuns returns the opaque runs in s, and the ASCII before, between and after them.
func splitRuns(s string) (gaps, runs []string) {
	for i := 0; ; {
		start := i
		for i < len(s) && !inRun(s, i) {
			i++
		}
		gaps = append(gaps, s[start:i])
		if i == len(s) {
			return gaps, runs
		}
		start = i
		for i < len(s) && inRun(s, i) {
			i++
		}
		runs = append(runs, s[start:i])
	}
}

func inRun(s string, i int) bool {
	if s[i] >= utf8.RuneSelf {
		return true
	}
	secondHalf := '@' <= s[i] && s[i] <= '~' || '0' <= s[i] && s[i] <= '9'
	return secondHalf && i > 0 && s[i-1] >= utf8.RuneSelf
}

// splitsRun reports whether a cut before s[i] may fall inside a character.
func splitsRun(s string, i int) bool {
	return 0 < i && i < len(s) && s[i-1] >= utf8.RuneSelf && inRun(s, i)
}
