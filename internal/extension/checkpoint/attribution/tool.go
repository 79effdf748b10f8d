package attribution

import (
	"encoding/json/jsontext"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

const maxPathLength = 1024

var writingToolName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)write|edit|create|update|replace|insert|append|patch|move|rename|delete|save|format|fix`)
})

// AnalyzeToolCall returns the evidence in a call that declares no access, such
// as one to an MCP tool. Each string in the JSON arguments is taken for a path
// relative to dir. A path is a write target if toolName has a verb such as
// "write", or if it has a dot or a slash and does not exist yet.
func AnalyzeToolCall(toolName, arguments, dir string) *Evidence {
	e, decoder := newEvidence(), jsontext.NewDecoder(strings.NewReader(arguments))
	isWritingTool := writingToolName().MatchString(toolName)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return e
		}
		path := token.String()
		if token.Kind() != '"' || path == "" || len(path) > maxPathLength || strings.Contains(path, "\n") {
			continue
		}
		resemblesPath := strings.ContainsAny(path, "./")
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		e.NamedPaths = append(e.NamedPaths, path)
		if _, err := os.Lstat(path); os.IsNotExist(err) && (isWritingTool || resemblesPath) {
			addTarget(e.trees, path, opCreate)
		} else if isWritingTool {
			addTarget(e.files, path, opAny)
		}
	}
}

// AnalyzeHook returns the evidence for a hook that runs on edited files, which is usually a formatter.
func AnalyzeHook() *Evidence {
	return &Evidence{rules: []func(Change) bool{isFormattingChange}}
}
