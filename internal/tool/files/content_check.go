package files

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"acpd/internal/tool/files/textfile"
)

// minElidedLines is how many lines a change must remove for a comment to be taken as standing for them.
const minElidedLines = 2

// checkContent refuses a change whose new text has one of the defects that models are known to write.
func checkContent(change textfile.Change) error {
	before, after := change.Before, change.After
	if strings.Count(after.Text, "\x00") > strings.Count(before.Text, "\x00") {
		return fmt.Errorf(`the new text of %s has the character U+0000, which would make it a binary file; write an escape sequence, such as "\\0" in the JSON arguments`, after.Name)
	}
	if filepath.Ext(after.Path) == ".ipynb" && (before.Text == "" || json.Valid([]byte(before.Text))) {
		if err := json.Unmarshal([]byte(after.Text), new(json.RawMessage)); err != nil {
			return fmt.Errorf(`%s would not be valid JSON: %w. In a notebook each source line is a JSON string, with \n and \" escaped`, after.Name, err)
		}
	}
	added, removed := listAddedLines(before.Text, after.Text), listAddedLines(after.Text, before.Text)
	if index := slices.IndexFunc(added, isElisionComment); index >= 0 && len(removed) >= minElidedLines {
		return fmt.Errorf("the new text of %s has the line %.100q in place of existing lines, which would be deleted; write them out, or edit only the part that changes",
			after.Name, strings.TrimSpace(added[index]))
	}
	if hasLineNumbers(before, added) {
		return fmt.Errorf("each new line of %s begins with a line number and a tab, as in the output of read_file; send the text without them", after.Name)
	}
	return nil
}

// listAddedLines returns the non-blank lines of after that before lacks, ignoring their common start and end.
func listAddedLines(before, after string) []string {
	shorter, prefixLength, suffixLength := min(len(before), len(after)), 0, 0
	for prefixLength < shorter && before[prefixLength] == after[prefixLength] {
		prefixLength++
	}
	prefixLength = strings.LastIndexByte(after[:prefixLength], '\n') + 1
	for prefixLength+suffixLength < shorter && before[len(before)-1-suffixLength] == after[len(after)-1-suffixLength] {
		suffixLength++
	}
	_, commonLines, _ := strings.Cut(after[len(after)-suffixLength:], "\n")

	existing := map[string]bool{}
	for line := range strings.SplitSeq(before[prefixLength:len(before)-len(commonLines)], "\n") {
		existing[line] = true
	}
	var added []string
	for line := range strings.SplitSeq(after[prefixLength:len(after)-len(commonLines)], "\n") {
		if !existing[line] && strings.Trim(line, blanks) != "" {
			added = append(added, line)
		}
	}
	return added
}

// getElisionPattern matches the words of a comment that stands for omitted code, in lower case and without punctuation.
var getElisionPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		subject = `(code|file|content|contents|implementation|logic|functions?|methods?|class|classes|imports|tests|lines|document|component|config|configuration|styles|fields|sections)`
		state   = `( (is|are|remains?|stays?|goes|kept|left))?( (unchanged|untouched|the same|same|as before|as is|as above|omitted|here))?( for brevity)?`
	)
	return regexp.MustCompile(`^(keep )?(all )?(the )?(` +
		`(rest|remainder)( of (the |your )?(\w+ )?` + subject + `)?` + state +
		`|(existing|previous|remaining|original|other|unchanged) (\w+ )?` + subject + state +
		`|everything else` + state +
		`|(` + subject + ` )?(unchanged|same as before|omitted for brevity))$`)
})

// isElisionComment reports a line such as "# ... rest of the code unchanged ...".
func isElisionComment(line string) bool {
	const maxCommentBytes = 200
	if len(line) > maxCommentBytes || !hasBodyPrefix(line, "#", "//", "/*", "{/*", "<!--", "--", ";", "%", "...", "…", "[", "(") {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return r < 'a' || r > 'z' })
	hasEllipsis := strings.Contains(line, "...") || strings.Contains(line, "…")
	if len(words) == 0 || len(words) == 1 && (!hasEllipsis || words[0] != "unchanged") { // as in the spread ...rest
		return false
	}
	isExplicit := slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"unchanged", "untouched", "same", "omitted", "before", "above", "here"}, word)
	})
	startsWithRest := len(words) > 1 && words[0] == "rest" && words[1] == "of"
	if getElisionPattern().MatchString(strings.Join(words, " ")) {
		return hasEllipsis || isExplicit || startsWithRest // unlike a heading such as "Other methods"
	}
	return hasEllipsis && (slices.Contains(words, "unchanged") || startsWithRest)
}

// hasLineNumbers reports whether every added line begins with an increasing number and a tab. A table can look
// the same, so in a data file the lines must also repeat the file's own, and a file that has such lines is exempt.
func hasLineNumbers(before textfile.File, added []string) bool {
	previous := 0
	var bodies []string
	for _, line := range added {
		number, body, ok := cutLineNumber(line)
		if !ok || number < previous {
			return false
		}
		previous, bodies = number, append(bodies, body)
	}
	if len(bodies) == 0 {
		return false
	}
	existing := map[string]bool{}
	for line := range strings.SplitSeq(before.Text, "\n") {
		if _, _, ok := cutLineNumber(line); ok {
			return false
		}
		existing[line] = line != ""
	}
	isDataFile := slices.Contains([]string{"", ".tsv", ".tab", ".csv", ".txt", ".dat", ".in", ".out", ".log", ".golden"}, strings.ToLower(filepath.Ext(before.Path)))
	return !isDataFile || slices.ContainsFunc(bodies, func(body string) bool { return existing[body] })
}

func cutLineNumber(line string) (number int, body string, ok bool) {
	prefix, body, hasTab := strings.Cut(line, "\t")
	number, err := strconv.Atoi(strings.TrimLeft(prefix, " "))
	return number, body, hasTab && err == nil && number > 0
}
