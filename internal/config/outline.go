package config

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// statement is a table's header or a key with its value, and its place in the text.
type statement struct {
	// path is the whole key, from the root of the file.
	path   []string
	header bool
	// start and end are offsets that take in its whole lines. A comment
	// or line break follows a value from valueEnd on.
	start, valueEnd, end int
}

// outline lists the statements of a file that is valid TOML.
func outline(text []byte) (statements []statement) {
	var (
		parser unstable.Parser
		table  []string
	)
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		s := statement{header: node.Kind != unstable.KeyValue}
		if !s.header {
			s.path = slices.Clone(table)
		}
		for key := node.Key(); key.Next(); {
			at := key.Node().Raw
			s.path = append(s.path, string(key.Node().Data))
			s.start, s.valueEnd = bytes.LastIndexByte(text[:at.Offset], '\n')+1, int(at.Offset+at.Length)
		}
		if s.header {
			table = s.path
		} else {
			s.valueEnd = int(node.Raw.Offset + node.Raw.Length)
		}
		rest, _, _ := bytes.Cut(text[s.valueEnd:], []byte("\n"))
		s.end = min(len(text), s.valueEnd+len(rest)+1)
		statements = append(statements, s)
	}
	return statements
}

// shared counts the keys that a statement's path begins with in common with another.
func (s statement) shared(path []string) (n int) {
	for n < min(len(s.path), len(path)) && strings.EqualFold(s.path[n], path[n]) {
		n++
	}
	return n
}

// within reports whether the statement sets the key at path, or anything under it.
func (s statement) within(path ...string) bool { return s.shared(path) == len(path) }

// lineOf returns the line that sets a key, or else the line of the nearest table around it.
func lineOf(text []byte, path ...string) int {
	var best statement
	for _, s := range outline(text) {
		if s.shared(path) > best.shared(path) {
			best = s
		}
	}
	return 1 + bytes.Count(text[:best.start], []byte("\n"))
}
