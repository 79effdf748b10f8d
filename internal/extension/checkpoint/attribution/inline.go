package attribution

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"acpd/internal/cmdline"
)

const (
	// maxScriptMatches limits the interpreters examined in a line, and the calls of each form in a script.
	maxScriptMatches = 64

	stringLiteral = `(?:'[^'\n]*'|"[^"\n]*")`
	// pathValue is a string literal, optionally in a call of Python's Path.
	pathValue = `(?:(?:pathlib\.)?Path\(` + stringLiteral + `\)|` + stringLiteral + `)`
	// pathExpression is a pathValue or a variable.
	pathExpression = `(?:` + pathValue + `|\$?\w+)`
	pathArgument   = `\s*(` + pathExpression + `)\s*`
	pathReceiver   = `(?:^|[^\w.])(` + pathExpression + `)\.`
	writeMode      = `\s*(?:mode\s*=\s*)?['"](?:[wax][bt+]*|r[bt]?\+[bt]?)['"]`
	moveFunction   = `\b(?:rename|renameSync|os\.replace|shutil\.move)\(`
)

var (
	interpreterWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:python3?|node|ruby|perl|php)[ \t]`) })
	heredocStart    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^\n;&|]*<<-?\s*['"\\]?(\w+).*\n`) })
	quotedString    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(stringLiteral) })
	// literalValue matches a whole right-hand side that is one pathValue or a list of them.
	literalValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:` + pathValue + `|[\[(](?:\s*` + pathValue + `\s*,?)+\s*[\])])[ \t]*(?:[;:)#\n]|$)`)
	})
)

type writeCall struct {
	pattern *regexp.Regexp
	ops     operation
}

// getWriteCalls are the calls that change a file. The first group of pattern is the expression for its path.
var getWriteCalls = sync.OnceValue(func() []writeCall {
	return []writeCall{
		{regexp.MustCompile(`\b(?:f?open|openSync)\(` + pathArgument + `,` + writeMode), opWrite},
		{regexp.MustCompile(`\bopen\b[^,;\n]*,\s*['"]>>?['"]\s*,` + pathArgument + `(?:[);]|or\b)`), opWrite}, // Perl
		{regexp.MustCompile(`\b(?:(?:write|append)File(?:Sync)?|createWriteStream|File\.write|file_put_contents|to_csv|to_json)\(` + pathArgument + `[,)]`), opWrite},
		{regexp.MustCompile(pathReceiver + `(?:write_text\(|write_bytes\(|open\(` + writeMode + `)`), opWrite},
		{regexp.MustCompile(`(?:` + moveFunction + `|\b(?:shutil\.copy(?:2|file)?|copyFile(?:Sync)?)\()\s*` + pathExpression + `\s*,` + pathArgument + `[,)]`), opWrite},
		{regexp.MustCompile(moveFunction + pathArgument + `,`), opDelete},
		{regexp.MustCompile(`\b(?:os\.remove|unlink|unlinkSync|rmSync|File\.delete)\(` + pathArgument + `[,)]`), opDelete},
		{regexp.MustCompile(pathReceiver + `(?:unlink|rename)\(`), opDelete},
	}
})

// addInlineScripts adds the write targets of the scripts that line, which starts in dir, passes to interpreters.
func (e *Evidence) addInlineScripts(line, dir string) {
	// A cmdline.Command has no working directory. So each interpreter gets a
	// marker argument, which cmdline.Parse resolves against that directory.
	offsets := map[string]int{}
	var markedLine strings.Builder
	start := 0
	for _, match := range interpreterWord().FindAllStringIndex(line, maxScriptMatches) {
		if strings.IndexAny(line[match[1]:], "&|;\n") == 0 { // a last argument, as in "cd node && ..."
			continue
		}
		marker := fmt.Sprintf("acpd-script-marker-%d", match[1])
		markedLine.WriteString(line[start:match[1]] + marker + " ")
		offsets[marker], start = match[1], match[1]
	}
	if len(offsets) == 0 {
		return
	}
	for _, command := range cmdline.Parse(markedLine.String()+line[start:], dir).Commands {
		for _, words := range listInvocations(command.Words) {
			if len(words) < 2 || offsets[words[1]] == 0 {
				continue
			}
			script := findScriptText(words[2:], line, offsets[words[1]])
			for _, path := range command.Operands {
				if filepath.Base(path) == words[1] {
					e.addScriptTargets(script, filepath.Dir(path))
				}
			}
		}
	}
}

// findScriptText returns the script of the interpreter whose arguments begin at offset in line.
func findScriptText(arguments []string, line string, offset int) string {
	if containsAny("-m", arguments...) {
		return ""
	}
	if index := slices.IndexFunc(arguments, func(word string) bool { return containsAny("-c -e -E -r --eval", word) }); index >= 0 {
		return strings.Join(arguments[index+1:], "\n")
	}
	if match := heredocStart().FindStringSubmatch(line[offset:]); match != nil {
		body, _, _ := strings.Cut(line[offset+len(match[0]):], "\n"+match[1]+"\n")
		return body
	}
	return line // another command of line may pipe or save the script
}

// addScriptTargets adds the paths that script, which runs in dir, passes to one of getWriteCalls().
func (e *Evidence) addScriptTargets(script, dir string) {
	changesDirectory := strings.Contains(script, "chdir")
	for _, call := range getWriteCalls() {
		for _, match := range call.pattern.FindAllStringSubmatchIndex(script, maxScriptMatches) {
			for _, literal := range resolveLiterals(script[match[2]:match[3]], script[:match[2]]) {
				if path := literal[1 : len(literal)-1]; filepath.IsAbs(path) {
					addTarget(e.files, path, call.ops)
				} else if path != "" && !changesDirectory {
					addTarget(e.files, filepath.Join(dir, path), call.ops)
				}
			}
		}
	}
}

// resolveLiterals returns the string literals in expression or, if it is a variable, in its last
// binding in precedingText. It returns nil if that binding is a parameter or a computed value.
func resolveLiterals(expression, precedingText string) []string {
	if literal := quotedString().FindString(expression); literal != "" {
		return []string{literal}
	}
	name := regexp.QuoteMeta(expression)
	binding := regexp.MustCompile(`(?:^|[^\w.])` + name + `(?:\s*=\s*|\s+(?:in|of)\s+)|\b(?:def|function) \w+\([^)]*\b` + name + `\b`)
	matches := binding.FindAllStringIndex(precedingText, -1)
	if matches == nil {
		return nil
	}
	return quotedString().FindAllString(literalValue().FindString(precedingText[matches[len(matches)-1][1]:]), -1)
}
