package attribution

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acpd/internal/extension/checkpoint/vault"
)

// newWorkspace returns a directory with an empty file for each of the space-separated names.
func newWorkspace(t *testing.T, names string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	for name := range strings.FieldsSeq(names) {
		if err == nil {
			err = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), nil, 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// newChange parses description: a name that begins with + is created, - deleted, ~ reformatted and * edited.
func newChange(dir, description string) Change {
	kind, name := description[0], description[1:]
	after := map[byte]string{'~': "x = 'a'", '*': "x=\"b\""}[kind]
	change := Change{Path: filepath.Join(dir, name), RelativePath: name, MatchesGitIndex: func() bool { return true }}
	change.ReadContents = func() (_, _ []byte) { return []byte(`x="a"`), []byte(after) }
	if kind != '+' {
		change.Before = vault.State{Kind: vault.File, Hash: "before"}
	}
	if kind != '-' {
		change.After = vault.State{Kind: vault.File, Hash: "after"}
	}
	return change
}

func checkEvidence(t *testing.T, evidence *Evidence, dir, explained, unexplained string) {
	t.Helper()
	for expected, descriptions := range map[bool]string{true: explained, false: unexplained} {
		for description := range strings.FieldsSeq(descriptions) {
			if actual := evidence.Explains(newChange(dir, description)); actual != expected {
				t.Errorf("Explains(%s) = %t, expected %t", description, actual, expected)
			}
		}
	}
}

func TestAnalyzeCommand(t *testing.T) {
	dir := newWorkspace(t, "a.py src/b.py src/c.ts test_write.py package.json")
	for _, c := range []struct{ line, explained, unexplained string }{
		{"python3 -m pytest 'test_write.py'", "+__pycache__/a.pyc", "*test_write.py ~a.py +new.py"},
		{"uv run ruff format src", "~src/b.py *uv.lock", "*src/b.py ~a.py ~src/c.ts"},
		{"ruff check --fix a.py", "*a.py", "*src/b.py -a.py"},
		{"black --check .", "", "~a.py"},
		{"npx --yes prettier@3 --write 'src/**/*.ts'", "~src/c.ts", "*src/c.ts ~a.py"},
		{"npm run format && npm test", "~src/c.ts", "*src/c.ts *package.json"},
		{"npm install left-pad", "*package.json +package-lock.json", "*src/c.ts"},
		{"cd src && go mod tidy", "*src/go.mod +src/go.sum", "*src/main.go"},
		{"go test ./...", "", "~main.go *go.mod +test/new.go"},
		{"npm run docs", "", "+docs/new.md"},
		{"cargo new app", "+app/src/main.rs", "+new/main.rs"},
		{"find . -name '*.py' -exec sed -i s/a/b/ {} +", "*a.py", "~a.py +new.py"},
		{`for f in $(ls); do sed -i 's/.*other//' "$f"; done`, "", "*a.py"},
		{"curl -o out.json localhost", "+out.json", "+other.json"},
		{"rm -rf src", "-src/b.py", "+src/new.py *src/b.py -a.py"},
		{"cp a.py src/b.py", "*src/b.py", "*a.py"},
		{"make lint", "", "~a.py"},
		{"npm run lint -- --fix", "~src/c.ts", "*src/c.ts"},
		{"cd src && gofmt -l -w a.go ./b.go", "*src/a.go *src/b.go", "*a.go ~src/c.go -src/a.go"},
		{"prettier --config package.json --write src/c.ts", "*src/c.ts", "*package.json"},
		{"black *.py", "~a.py", "*a.py"},
		{"black --check a.py", "", "*a.py"},
		{"git commit a.py", "", "*a.py"},
		{"for f in src/*.py a.py; do sed -i 2d $f; done", "*src/b.py *a.py", "*src/c.ts +src/new.py"},
		{`cd src && for f in *.py; do echo $f; sed -i 2d "${f}"; done`, "*src/b.py", "*a.py"},
		{"for f in *.py; do grep -q x $f || continue; sed -i 2d $f; done", "", "*a.py"},
		{"for f in *.py; do f=other; sed -i 2d $f; done", "", "*a.py"},
		{"for f in *.py; do python3 $f; done", "", "*a.py"},
		{"git switch other", "*a.py", ""},
		{"git switch -c other && make test && git add -A", "", "*a.py"},
	} {
		t.Run(c.line, func(t *testing.T) { checkEvidence(t, AnalyzeCommand(c.line, dir), dir, c.explained, c.unexplained) })
	}
}

func TestAnalyzeToolCall(t *testing.T) {
	dir := newWorkspace(t, "a.py b.py")
	checkEvidence(t, AnalyzeToolCall("mcp__files__write_file", `{"edits":[{"path":"a.py"}]}`, dir), dir, "*a.py", "*b.py +c.py")
	checkEvidence(t, AnalyzeToolCall("mcp__ci__run_tests", `{"path":"a.py","report":"out.xml"}`, dir), dir, "+out.xml", "*a.py +report/new.md")
}

func TestIsFormattingChange(t *testing.T) {
	const before = `if a < b: f("x", a - b)`
	for after, expected := range map[string]bool{
		"if (a<b):\n\tf('x', a-b,);\n": true,
		`if a >= b: f("x", a - b)`:     false,
		`if a < b: f("x", a + b)`:      false,
		`if !a < b: f("x", a - b)`:     false,
		`# if a < b: f("x", a - b)`:    false,
	} {
		change := Change{ReadContents: func() (_, _ []byte) { return []byte(before), []byte(after) }}
		if actual := isFormattingChange(change); actual != expected {
			t.Errorf("isFormattingChange(%q to %q) = %t, expected %t", before, after, actual, expected)
		}
	}
}

func TestOutputDirectoryRequiresIgnoreRuleOrMarkerFile(t *testing.T) {
	dir := newWorkspace(t, "vendor/modules.txt target/CACHEDIR.TAG")
	evidence := AnalyzeCommand("make build generate; go mod vendor; cargo test; npm ci", dir)
	checkEvidence(t, evidence, dir, "+vendor/a/a.go +target/debug/a +node_modules/a/a.js",
		"+internal/build/mine.go *build/release.sh *gen/main.go +internal/vendor/a.go *src/target/a.rs")
	change := newChange(dir, "+build/a.js")
	change.IsIgnored = true
	if !evidence.Explains(change) {
		t.Error("Explains(+build/a.js) = false with IsIgnored, expected true")
	}
}

func TestInlineScriptTargets(t *testing.T) {
	dir := newWorkspace(t, "a b c src/a src/b node/a")
	for _, c := range []struct{ line, explained, unexplained string }{
		{`python3 -c "json.dump(json.load(open('a')), sys.stdout)"`, "", "*a -a"},
		{`python3 -c "open(\"b\", mode=\"w\").write(open('a', 'rb').read())"`, "*b", "*a -b"},
		{`python3 -c "sys.stdout.write('a'); names.remove('b')"`, "", "*a -b"},
		{`python3 -c "p='a'; open(p).read(); p='b'; open(p,'w')"`, "*b", "*a"},
		{`python3 -c "p='a' + suffix; open(p,'w'); open('b' + suffix,'w')"`, "", "*a *b"},
		{`python3 -c "os.chdir('src'); open('a','w')"`, "", "*a"},
		{`python3 -c "shutil.copy('a','b'); os.rename('c','d')"`, "*b -c +d", "*a *c"},
		{`uv run python -c "p = pathlib.Path('a'); p.write_text(Path('b').read_text()); Path('c').unlink()"`, "*a -c", "*b"},
		{`node -e "const p = 'a'; fs.writeFileSync(p, fs.readFileSync('b'))"`, "*a", "*b"},
		{`perl -e 'open(my $f, ">", "a"); open(my $g, "<", "b")'`, "*a", "*b"},
		{"python3 <<EOF\nfor p in ['a', 'b']:\n  open(p, 'w').write(open('c').read())\nEOF", "*a *b", "*c"},
		{"python3 <<EOF\np = 'a'\ndef save(p):\n  open(p, 'w')\nEOF", "", "*a"},
		{"cat <<EOF | python3 -\nopen('a', 'w')\nEOF", "*a", "*b"},
		{"cd src && python3 - <<'EOF'\np='a'\ns=open(p).read()\nopen(p,'w').write(s)\nEOF\nsleep 2", "*src/a", "*a"},
		{"python3 - <<EOF\nopen('b','w')\nEOF\ncd src && python3 - <<EOF\nopen('a','w')\nEOF", "*b *src/a", "*a *src/b"},
		{`cd node && python3 -c "open('a','w')"`, "*node/a", "*a"},
		{`bash -c "cd src && python3 -c \"open('a','w')\""`, "*src/a", "*a"},
	} {
		t.Run(c.line, func(t *testing.T) { checkEvidence(t, AnalyzeCommand(c.line, dir), dir, c.explained, c.unexplained) })
	}
}
