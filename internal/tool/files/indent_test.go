package files

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"acpd/internal/tool/files/patch"
	"acpd/internal/tool/files/textfile"
)

// sourceLine is a line of a generated file, at a nesting depth.
type sourceLine struct {
	depth int
	body  string
}

type language struct {
	unit, statement, opener, closer string
}

var languages = map[string]language{
	"Python": {"    ", "call_%d()", "if test_%d:", ""},
	"Go":     {"\t", "call%d()", "if test%d {", "}"},
	"YAML":   {"  ", "key_%d: 1", "map_%d:", ""},
}

// editGenerator makes a random file, and an edit to a run of its lines.
type editGenerator struct {
	language
	random    *rand.Rand
	nameCount int
}

func (g *editGenerator) newLine(depth int, format string) sourceLine {
	g.nameCount++
	return sourceLine{depth, fmt.Sprintf(format, g.nameCount)}
}

func (g *editGenerator) wrapInBlock(depth int, body []sourceLine) []sourceLine {
	lines := append([]sourceLine{g.newLine(depth, g.opener)}, body...)
	if g.closer != "" {
		lines = append(lines, sourceLine{depth, g.closer})
	}
	return lines
}

func (g *editGenerator) newBlock(depth int) (lines []sourceLine) {
	for range 1 + g.random.IntN(3) {
		if depth < 4 && g.random.IntN(2) == 0 {
			lines = append(lines, g.wrapInBlock(depth, g.newBlock(depth+1))...)
		}
		lines = append(lines, g.newLine(depth, g.statement))
	}
	return lines
}

// editStatement replaces, extends, wraps or deletes the statement lines[index].
func (g *editGenerator) editStatement(lines []sourceLine, index int) []sourceLine {
	target := lines[index]
	replacements := [][]sourceLine{
		{g.newLine(target.depth, g.statement)},
		{target, g.newLine(target.depth, g.statement)},
		{g.newLine(target.depth, g.statement), target},
		g.wrapInBlock(target.depth, []sourceLine{{target.depth + 1, target.body}}),
	}
	if index > 0 && lines[index-1].depth == target.depth {
		replacements = append(replacements, nil)
	}
	return slices.Concat(lines[:index], replacements[g.random.IntN(len(replacements))], lines[index+1:])
}

// perturbation is an error in indentation that models make.
type perturbation struct {
	// firstShift and restShift are the levels that are added to the first line and to the others.
	firstShift, restShift int
	// omitsFirstIndent starts the text at its first word.
	omitsFirstIndent bool
	unit             string
}

// newPerturbation returns one that leaves no line of depth minDepth or more with a negative depth.
func (g *editGenerator) newPerturbation(minDepth int) perturbation {
	shift := g.random.IntN(minDepth+3) - minDepth
	return []perturbation{
		{unit: g.unit},
		{unit: g.unit, firstShift: shift, restShift: shift},
		{unit: g.unit, restShift: shift},
		{unit: g.unit, omitsFirstIndent: true},
		{unit: []string{"\t", "  ", "    "}[g.random.IntN(3)]},
	}[g.random.IntN(5)]
}

func (p perturbation) render(lines []sourceLine) string {
	var text strings.Builder
	for index, line := range lines {
		depth := line.depth + p.restShift
		if index == 0 && p.omitsFirstIndent {
			depth = 0
		} else if index == 0 {
			depth = line.depth + p.firstShift
		}
		text.WriteString(strings.Repeat(p.unit, depth) + line.body + "\n")
	}
	return text.String()
}

// generatedEdit is a file before and after an edit, and the edited lines with their context.
type generatedEdit struct {
	*editGenerator
	before, after    string
	old, replacement []sourceLine
	minDepth         int
}

func forEachGeneratedEdit(t *testing.T, check func(*testing.T, generatedEdit)) {
	for name, language := range languages {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3000) {
				g := &editGenerator{language: language, random: rand.New(rand.NewPCG(seed, 0))}
				lines := g.wrapInBlock(0, g.newBlock(1))
				target := g.random.IntN(len(lines))
				if opensBlock(lines[target].body) || lines[target].body == g.closer {
					continue
				}
				start, end := max(target-g.random.IntN(4), 0), min(target+1+g.random.IntN(4), len(lines))
				old, exact := lines[start:end], perturbation{unit: g.unit}
				replacement := g.editStatement(old, target-start)
				minDepth := slices.MinFunc(old, func(a, b sourceLine) int { return a.depth - b.depth }).depth
				check(t, generatedEdit{g, exact.render(lines), exact.render(slices.Concat(lines[:start], replacement, lines[end:])), old, replacement, minDepth})
			}
		})
	}
}

// applyLoosely returns the text after an edit whose old matches only apart from whitespace.
func applyLoosely(text, old, replacement string) (string, error) {
	r, err := matchLoosely(textfile.File{Name: "f", Text: text}, old, replacement)
	return text[:r.Start] + r.New + text[r.End:], err
}

func TestEditPropertyIndependentIndentErrorsGiveIntendedTextOrRefusal(t *testing.T) {
	forEachGeneratedEdit(t, func(t *testing.T, e generatedEdit) {
		old, replacement := e.newPerturbation(e.minDepth).render(e.old), e.newPerturbation(e.minDepth).render(e.replacement)
		if strings.Contains(e.before, old) {
			return
		}
		if actual, err := applyLoosely(e.before, old, replacement); err == nil && actual != e.after {
			t.Fatalf("old_string\n%snew_string\n%sgave\n%sexpected\n%s", old, replacement, actual, e.after)
		}
	})
}

func TestEditPropertySharedShiftAlwaysApplies(t *testing.T) {
	forEachGeneratedEdit(t, func(t *testing.T, e generatedEdit) {
		shift := e.random.IntN(e.minDepth+3) - e.minDepth
		shared := perturbation{unit: e.unit, firstShift: shift, restShift: shift}
		old, replacement := shared.render(e.old), shared.render(e.replacement)
		if strings.Contains(e.before, old) {
			return
		}
		if actual, err := applyLoosely(e.before, old, replacement); err != nil || actual != e.after {
			t.Fatalf("old_string\n%snew_string\n%sgave %v and\n%sexpected\n%s", old, replacement, err, actual, e.after)
		}
	})
}

// A hunk's context and removed lines have one shift, and its added lines have that one or none.
func TestPatchPropertyIndentErrorsGiveIntendedTextOrRefusal(t *testing.T) {
	appliedCount := 0
	forEachGeneratedEdit(t, func(t *testing.T, e generatedEdit) {
		oldShift := e.random.IntN(e.minDepth+3) - e.minDepth
		addedShift := oldShift * e.random.IntN(2)
		var hunk patch.Hunk
		addLines := func(mark patch.Mark, shift int, lines []sourceLine) {
			for _, line := range lines {
				hunk.Lines = append(hunk.Lines, patch.Line{Mark: mark, Text: strings.Repeat(e.unit, line.depth+shift) + line.body})
			}
		}
		prefix, suffix, shorter := 0, 0, min(len(e.old), len(e.replacement))
		for prefix < shorter && e.old[prefix] == e.replacement[prefix] {
			prefix++
		}
		for prefix+suffix < shorter && e.old[len(e.old)-1-suffix] == e.replacement[len(e.replacement)-1-suffix] {
			suffix++
		}
		addLines(patch.Kept, oldShift, e.old[:prefix])
		addLines(patch.Removed, oldShift, e.old[prefix:len(e.old)-suffix])
		addLines(patch.Added, addedShift, e.replacement[prefix:len(e.replacement)-suffix])
		addLines(patch.Kept, oldShift, e.old[len(e.old)-suffix:])

		replacements, _, err := applyHunks(textfile.File{Name: "f", Text: e.before}, []patch.Hunk{hunk})
		if err != nil {
			return
		}
		appliedCount++
		if r := replacements[0]; e.before[:r.Start]+r.New+e.before[r.End:] != e.after {
			t.Fatalf("the hunk %q gave %q, expected\n%s", hunk.Lines, r.New, e.after)
		}
	})
	if appliedCount < 2500 {
		t.Errorf("only %d hunks were applied", appliedCount)
	}
}

func TestEditRefusesABlockThatIgnoresTheIndentBeforeAnExactMatch(t *testing.T) {
	b := newBench(t)
	b.put("f", "def f():\n    if a:\n        x = 1\n")
	b.fails(edit("f", "x = 1", "if b:\n    x = 1"), "full indentation", "3\t        x = 1")
	b.ok(edit("f", "x = 1", "if b:\n            x = 1"))
}
