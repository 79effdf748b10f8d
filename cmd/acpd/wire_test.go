package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

var update = flag.Bool("update", false, "rewrite the output that scripts record")

const wireDir = "../../testdata/wire"

// TestWire runs the wire scripts, whose language package testkit describes.
func TestWire(t *testing.T) {
	for _, path := range wireScripts(t) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			testkit.RunScript(t, path, *update)
		})
	}
}

// TestWireChecklist holds the scripts against the list of ACP v1's
// requirements: each is either named by a script, or excused with a reason.
func TestWireChecklist(t *testing.T) {
	id := regexp.MustCompile(`ACP(-[A-Z]+)+-\d+`)
	_, v1, _ := strings.Cut(readText(t, need.Data(t, "acp/conformance.md")), "\n## v1\n")
	v1, _, _ = strings.Cut(v1, "\n## v2\n")

	tested := map[string]bool{}
	for _, path := range wireScripts(t) {
		for _, row := range id.FindAllString(readText(t, path), -1) {
			if tested[row] = true; !strings.Contains(v1, "| "+row+" |") {
				t.Errorf("%s names %s, which is not on the checklist", path, row)
			}
		}
	}
	excuses := readExcuses(t)
	rows := id.FindAllString(v1, -1)
	if len(rows) == 0 {
		t.Fatal("the checklist has no rows for v1")
	}
	for _, row := range rows {
		family := row[:strings.LastIndex(row, "-")] + "-*"
		switch excused := excuses[row] || excuses[family]; {
		case !excused && !tested[row]:
			t.Errorf("no script names %s, and not-applicable.txt does not excuse it", row)
		case excused && tested[row]:
			t.Errorf("a script names %s, so not-applicable.txt should not", row)
		}
	}
}

func readExcuses(t *testing.T) map[string]bool {
	excuses := map[string]bool{}
	for line := range strings.Lines(readText(t, filepath.Join(wireDir, "not-applicable.txt"))) {
		if words := strings.Fields(line); len(words) > 1 && words[0] != "#" { // a row and its reason
			excuses[words[0]] = true
		}
	}
	return excuses
}

func wireScripts(t *testing.T) []string {
	paths, _ := filepath.Glob(filepath.Join(wireDir, "*.txtar"))
	if len(paths) == 0 {
		t.Fatal("there are no scripts in " + wireDir)
	}
	return paths
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
