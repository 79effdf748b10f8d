package attribution

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// maxHeaderSize is how much of a file is searched for generatedMarker.
const maxHeaderSize = 1024

// layoutCharacters are the characters other than white space that a formatter may add or remove.
const layoutCharacters = "\"'`,;(){}\\\uFEFF"

var generatedMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^\W*(@generated\b|.*\bgenerated\b.*\bdo not (edit|modify)\b)`)
})

// isGeneratedFile reports whether the header of the file marks it as generated code.
func isGeneratedFile(c Change) bool {
	before, after := c.ReadContents()
	if c.getOperation() == opDelete {
		after = before
	}
	return generatedMarker().Match(after[:min(len(after), maxHeaderSize)])
}

// isFormattingChange reports whether c keeps the count of every letter, digit and operator character, ignoring case.
// Formatters change white space, quotes and separators, and reorder imports.
func isFormattingChange(c Change) bool {
	before, after := c.ReadContents()
	if before == nil || after == nil {
		return false
	}
	differences := map[rune]int{}
	addCounts := func(text []byte, delta int) {
		for _, r := range string(text) {
			if !unicode.IsSpace(r) && !strings.ContainsRune(layoutCharacters, r) {
				differences[unicode.ToLower(r)] += delta
			}
		}
	}
	addCounts(before, 1)
	addCounts(after, -1)
	for _, difference := range differences {
		if difference != 0 {
			return false
		}
	}
	return true
}
