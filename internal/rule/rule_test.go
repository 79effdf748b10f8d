package rule

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func set(t *testing.T, effect Effect, texts ...string) (s Set) {
	t.Helper()
	for _, text := range texts {
		r, err := Parse(effect, text, "test", "")
		if err != nil {
			t.Fatal(err)
		}
		s = append(s, r)
	}
	return s
}

// check takes subjects that must match, and with a leading "-" ones that must not.
func check(t *testing.T, text string, subjects []string, match func(subject string) *Rule) {
	t.Helper()
	for _, subject := range subjects {
		subject, unwanted := strings.CutPrefix(subject, "-")
		if matched := match(subject) != nil; matched == unwanted {
			t.Errorf("%s matches %q: %t", text, subject, matched)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "must be a tool's name",
		"go test":                           "must be a tool's name",
		"Bash(go test":                      "must end with )",
		"Bash( )":                           "nothing between",
		"Read(src/[a)":                      "no valid path pattern",
		"Bash(rm *), Bash(sudo *)":          "unmatched )",
		"Bash(^rm .*$)":                     "regular expression",
		"Read($UNSET_DIRECTORY/key)":        "UNSET_DIRECTORY",
		"Read(C:\temp)":                     "control character",
		`Read(\\server\share\x)`:            "network share",
		"WebFetch(domain:a.test,b.test)":    "only one",
		"WebFetch(example.com)":             "must name a host",
		"WebFetch(domain:https://x.org)":    "must name a host",
		"Browser(domain:localhost:3000)":    "must name a host",
		"Bash(" + strings.Repeat("x", 5000): "longer than",
	} {
		if _, err := Parse(Deny, text, "", ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", text, err, want)
		}
	}
}

func TestCommands(t *testing.T) {
	for text, subjects := range map[string][]string{
		"Bash(git)":                 {"git", "-git status", "-gitleaks"},
		"Bash(git *)":               {"git", "git status", "-gitleaks"},
		" bash( git commit:* ) ":    {"git commit", "git commit -m x", "-git commit-tree", "-git"},
		"Bash(go*)":                 {"go", "gofmt -l"},
		"Bash(make * test)":         {"make -j2 test", "-make test", "-make -j2 tests"},
		"Bash(* --dry-run *)":       {"x --dry-run y", "-x --dry-run"},
		"Bash(ab*ba)":               {"abba", "-aba"},
		`Bash(git commit -m "a b")`: {"git commit -m a_b", "-git commit -m a"},
	} {
		check(t, text, subjects, func(command string) *Rule {
			words := strings.Fields(command)
			for i := range words {
				words[i] = strings.ReplaceAll(words[i], "_", " ")
			}
			return set(t, Allow, text).Command(Allow, words)
		})
	}
}

func TestTools(t *testing.T) {
	for text, subjects := range map[string][]string{
		"Bash":           {"shell", "job_write", "-read_file"},
		"Bash(*)":        {"shell"},
		"Edit":           {"edit_file", "write_file", "apply_patch"},
		"Write":          {"write_file", "-edit_file"},
		"WebSearch":      {"web_search", "-web_fetch"},
		"Browser":        {"browser_click"},
		"glob":           {"glob", "-grep"},
		"mcp__db":        {"mcp__db__query", "-mcp__db2__query"},
		"mcp__db__get_*": {"mcp__db__get_row", "-mcp__db__drop"},
		"mcp__*":         {"-mcp__db__query"},
		"*":              {"-shell"},
		"Bash(ls)":       {"-shell"},
	} {
		check(t, text, subjects, func(tool string) *Rule { return set(t, Allow, text).Tool(Allow, tool) })
	}
	check(t, "*", []string{"shell"}, func(tool string) *Rule { return set(t, Deny, "*").Tool(Deny, tool) })
	for text, subjects := range map[string][]string{
		"Bash(sandbox:off)":                    {`{"sandbox":"off"}`, `-{"sandbox":"network"}`, `-{}`},
		"Bash(run_in_background:true)":         {`{"background":true}`, `-{"background":false}`},
		"Bash(dangerouslyDisableSandbox:true)": {`{"sandbox":"network"}`, `-{"sandbox":null}`},
	} {
		check(t, text, subjects, func(arguments string) *Rule { return set(t, Deny, text).Arguments(Deny, "shell", arguments) })
	}
}

func TestDomains(t *testing.T) {
	for text, subjects := range map[string][]string{
		"WebFetch(domain:Example.com)":   {"https://EXAMPLE.com.:8443/x", "-https://a.example.com", "-https://example.com.evil.test", "-https://example.com@evil.test/"},
		"WebFetch(domain:*.example.com)": {"https://a.b.example.com", "-https://example.com", "-https://aexample.com"},
		"WebFetch(domain:example.*)":     {"https://example.org", "-https://example.evil.test"},
		"WebFetch(domain:*)":             {"https://a.b.test"},
		"WebFetch(domain:bücher.test)":   {"https://xn--bcher-kva.test"},
		"WebFetch(domain:[::1])":         {"http://[::1]:3000"},
	} {
		check(t, text, subjects, func(url string) *Rule { return set(t, Allow, text).Fetch(Allow, url) })
	}
}

func TestPaths(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are Unix's")
	}
	t.Setenv("HOME", "/home/u")
	for _, c := range []struct {
		effect   Effect
		rules    string
		subjects []string
	}{
		{Deny, "Read(.env)", []string{"/w/.env", "/w/a/b/.ENV", "/extra/.env", "/w/.env/x", "-/w/.envrc", "-/.env"}},
		{Deny, "Read(./.env.*)", []string{"/w/.env.local", "-/w/.env"}},
		{Deny, "Read(secrets/**)", []string{"/w/secrets", "/w/lib/secrets/a/b", "-/w/secrets2"}},
		{Deny, "Read(secrets/)", []string{"/w/lib/secrets/a"}},
		{Allow, "Read(src/**)", []string{"/w/src/a", "-/w/lib/src/a", "-/w/SRC/a", "-/extra/src/a"}},
		{Deny, "Read(/a/*.key)", []string{"/w/a/x.key", "-/w/a/b/x.key", "/a/x.key", "-/w/b/a/x.key"}},
		{Deny, "Read(//etc/**)", []string{"/etc/hosts", "-/w/etc/hosts"}},
		{Deny, "Read(//**/id_*)", []string{"/x/y/id_rsa"}},
		{Deny, "Read(~/.ssh)", []string{"/home/u/.ssh/key", "-/home/u/.ssh2"}},
		{Deny, "Read(../other/**)", []string{"/other/x"}},
		{Deny, "Read(*.env) Read(!sample.env)", []string{"/w/a.env", "-/w/sample.env"}},
		{Deny, "Read(!sample.env) Read(*.env)", []string{"/w/sample.env"}},
		{Allow, ForPath("Read", "/w", "/w/[id]{x}*", true), []string{"/w/[id]{x}*/a", "-/w/ix/a"}},
		{Allow, ForPath("Read", "/w", "/o/[id].tsx", false), []string{"/o/[id].tsx", "-/o/i.tsx"}},
	} {
		paths := set(t, c.effect, strings.Fields(c.rules)...).Paths([]string{"/w", "/extra"}, filepath.Abs)
		check(t, c.rules, c.subjects, func(path string) *Rule { return paths.Read(c.effect, path) })
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"Bash(git *)", "Read(!~/a/{b,c}/**)", "Edit(//)", "WebFetch(domain:*.é.com)", "x(a:b)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Parse(Allow, text, "", "")
		if err != nil {
			return
		}
		s := Set{r}
		paths := s.Paths([]string{t.TempDir()}, filepath.Abs)
		s.Command(Allow, []string{"a b", "c"})
		s.Fetch(Allow, "https://a.test")
		paths.Read(Allow, "/a")
		if s.Tool(Deny, "shell") != nil || paths.Read(Deny, "/a") != nil || paths.Restricted() != nil {
			t.Errorf("the allow rule %q denies", text)
		}
	})
}

func TestGrokBuildsNames(t *testing.T) {
	rules := set(t, Deny, "run_terminal_command(rm *)", "list_dir")
	if rules.Command(Deny, []string{"rm", "a"}) == nil || rules.Tool(Deny, "glob") == nil || rules.Tool(Deny, "shell") != nil {
		t.Error("they do not stand for Bash(rm *) and Glob")
	}
}
