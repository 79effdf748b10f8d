package search

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acpd/internal/testkit/need"
)

func (t tree) git(dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(need.Program(t, "git"), append([]string{
		"-c", "core.excludesFile=", "-c", "core.ignoreCase=false", "-c", "user.name=test", "-c", "user.email=test@example.com",
	}, args...)...)
	cmd.Dir = t.ws.Abs(dir)
	// Under a git hook, the environment names another repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.Output()
	t.must(err)
	return string(out)
}

// agreesWithGit compares the files that are searched in dir with those that git would add.
func (t tree) agreesWithGit(dir, rules string) {
	t.Helper()
	var want []string
	for name := range strings.SplitSeq(t.git(dir, "ls-files", "-z", "--others", "--exclude-standard"), "\x00") {
		if name != "" {
			want = append(want, filepath.ToSlash(filepath.Join(dir, name)))
		}
	}
	slices.Sort(want)
	got := strings.Split(t.ok(grepArgs{Pattern: "^", Path: dir, FilesOnly: true}), "\n")
	if got[0] == "No matches." {
		got = nil
	}
	if !slices.Equal(got, want) {
		t.Errorf("with %q in %s\ngot  %q\nwant %q", rules, dir, got, want)
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	tr := newTree(t, map[string]string{"src/lib/.gitignore": "!keep.log\r\n/local\r\n"})
	for _, name := range []string{
		"a.log", "b.log", "1.log", "keep.log", "#x", "!x", "{a,b}", "]", "[a]", "a b", "a", "é", "build/x", "build/keep", "build/deep/keep",
		"src/build", "src/a.log", "src/local", "src/doc/a", "src/lib/keep.log", "src/lib/local", "src/lib/doc/a", "doc/a", "doc/x/y/a", "excluded",
	} {
		tr.put(name, "x")
	}
	tr.git(".", "init")
	tr.put(".git/info/exclude", "excluded\nlocal\n")
	for _, rules := range []string{
		"\n", "*.log", "*.log\n!keep.log", "!keep.log\n*.log", "\uFEFF*.log\r\nbuild\r\n", "/*.log", "?.log", "[!a].log", "[^a-b].log", "[[:digit:]].log",
		"build/", "/build", "build\n!build/keep", "build/*\n!build/keep", "build/**\n!build/keep", "build/**/", "**/doc/a", "doc/a", "doc/**/a", "doc/***/a",
		"src/*/doc", "src/**", "src/**/*.log", "**/a", "a**", "**.log", "/**/keep", "*\n!*/\n!*.log", "/*\n!/src\n/src/*\n!/src/lib", "!excluded",
		"#x", `\#x`, `\!x`, "{a,b}", "[]]", `\[a]`, "[a", `a\`, `a\ b`, "a   ", `a\ `, " a", "é", "/", "!", "./a", "*/", "*/a", "**",
	} {
		tr.put(".gitignore", rules)
		tr.agreesWithGit(".", rules)
		// A folder that is named is searched even if it is ignored itself.
		if rules != "*/" {
			tr.agreesWithGit("src", rules)
		}
	}
}

func TestIgnoreRulesEndAtARepository(t *testing.T) {
	tr := newTree(t, map[string]string{".gitignore": "*.log\n", "plain/a.log": "x", "plain/b": "x", "inner/a.log": "x", "inner/secret": "x"})
	tr.gives(globArgs{Pattern: "plain/*"}, "plain/b")

	tr.git("inner", "init")
	tr.put("inner/.git/info/exclude", "secret\n")
	tr.gives(grepArgs{Pattern: "x", FilesOnly: true}, "inner/a.log", "plain/b")

	tr.git("inner", "commit", "--allow-empty", "-m", "Start")
	tr.git("inner", "worktree", "add", "../linked")
	tr.put("linked/sub/secret", "x")
	tr.put("linked/sub/a.log", "x")
	tr.agreesWithGit("linked/sub", "a linked worktree")
}

func TestIgnoreRulesIncludeTheGlobalFile(t *testing.T) {
	tr := newTree(t, map[string]string{"a.default": "x", "b.custom": "x", "c.custom": "x", ".gitignore": "!c.custom\n"})
	tr.git(".", "init")
	home := newTree(t, map[string]string{".config/git/ignore": "*.default\n", "custom": "*.custom\n"})
	t.Setenv("HOME", home.ws.Dir)
	t.Setenv("USERPROFILE", home.ws.Dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	tr.gives(grepArgs{Pattern: "x", FilesOnly: true}, "b.custom", "c.custom")

	home.put(".gitconfig", "[core]\nexcludesFile = ~/custom\n")
	tr.gives(grepArgs{Pattern: "x", FilesOnly: true}, "a.default", "c.custom")
}
