package attribution

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expandLoops returns line with the variable of each unconditional for loop replaced by the loop's
// list, where it is a whole argument. line must be within the limits of cmdline.Parse.
func expandLoops(line string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line
	}
	getSource := func(first, last syntax.Node) string { return line[first.Pos().Offset():last.End().Offset()] }
	var result strings.Builder
	var copiedLength uint
	syntax.Walk(file, func(node syntax.Node) bool {
		loop, ok := node.(*syntax.ForClause)
		if !ok || loop.Select {
			return true
		}
		header, ok := loop.Loop.(*syntax.WordIter)
		if !ok || len(header.Items) == 0 {
			return true
		}
		name, list := header.Name.Value, getSource(header.Items[0], header.Items[len(header.Items)-1])
		if strings.ContainsAny(list, "$`") {
			return true
		}
		references := []string{"$" + name, "${" + name + "}", `"$` + name + `"`, `"${` + name + `}"`}
		for _, statement := range loop.Do {
			// Stop at a statement that may skip an item, or change the variable or the directory.
			call, ok := statement.Cmd.(*syntax.CallExpr)
			if !ok || len(call.Args) == 0 || containsAny("cd pushd read eval break continue exit", call.Args[0].Lit()) {
				break
			}
			for _, word := range call.Args[1:] {
				if word.Pos().Offset() >= copiedLength && slices.Contains(references, getSource(word, word)) {
					result.WriteString(line[copiedLength:word.Pos().Offset()] + list)
					copiedLength = word.End().Offset()
				}
			}
		}
		return false
	})
	return result.String() + line[copiedLength:]
}
