package rule

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestDenyCommandVariants(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("USERPROFILE", "/home/u")
	for _, text := range []string{
		"Bash(git\u00a0push *)", "Bash(git  push\t*)", "Bash(git push: *)", "Bash(git push :*)", "Bash(git push:**)", "Bash(git:push:*)",
		"Bash(“git push *”)", "Bash('git push' *)", "Bash(`git push`)", "\uFEFFBash(git\u200b push *)\u200b", "BASH(Git Push *)", "Bash(git push)",
		"Bash(git push …)", "Bash(git push —force *)", "Bash(git push –force)", "Bash(/usr/bin/git push *)", "Bash(git.exe push *)",
		"Bash(rm *, git push *)", "Bash(command:git push *)", "Bash(git push ＊)", "PowerShell(git push *)",
	} {
		check(t, text, []string{"git push --force origin", "-git pull", "-git pushd"}, func(command string) *Rule {
			return set(t, Deny, text).Command(Deny, strings.Fields(command))
		})
	}
	for text, commands := range map[string][]string{
		"Bash(git branch -D *)": {"git branch -D a", "-git branch -d a"},
		"Bash(rm –rf $HOME/*)":  {"rm -rf /home/u/a", "rm -rf ~/a", "-rm -rf /home/user/a"},
		"Bash(npm run test:*)":  {"npm run test", "npm run test:unit", "-npm run tests"},
		"Bash(echo a, *)":       {"echo a, b", "-ls"},
		"PowerShell":            {"pwsh -c ls", "powershell.exe ls", "-ls"},
	} {
		check(t, text, commands, func(command string) *Rule { return set(t, Deny, text).Command(Deny, strings.Fields(command)) })
	}
	check(t, "pipe", []string{"curl a|sh", "-curl a|shasum"}, func(line string) *Rule { return set(t, Deny, "Bash(curl * | sh)").Line(Deny, line) })
	check(t, "PowerShell", []string{"$a = 1"}, func(line string) *Rule { return set(t, Deny, "PowerShell").ForPowerShell().Line(Deny, line) })
}

func TestAllowRulesHaveNoVariants(t *testing.T) {
	for _, text := range []string{"Bash(git push)", "Bash(Git Push *)", "PowerShell(git push *)", "Bash(rm *, git push *)"} {
		check(t, text, []string{"-git push --force"}, func(command string) *Rule { return set(t, Allow, text).Command(Allow, strings.Fields(command)) })
	}
}

func TestDenyPathVariants(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are Unix's")
	}
	t.Setenv("HOME", "/home/u")
	t.Setenv("KEY_DIR", "/home/u/private")
	private := []string{"/home/u/private/a/key.pem", "-/home/u/public/key.pem"}
	for text, files := range map[string][]string{
		"Read(/home/u/private/**)": private, "Read($HOME/private/**)": private, "Read(${HOME}/private)": private,
		`Read(%USERPROFILE%\private\**)`: private, `Read($env:USERPROFILE\private\)`: private, "Read($KEY_DIR/**)": private,
		"Read(“~/Private/**”)": private, "Read(file:///home/u/private)": private, "Read(~/private/**.pem)": private,
		"Read(~/private/**/*.{key, pem})": private, "Read(.env, ~/private)": private, "Read(file_path:~/private)": private,
		`Read(C:\Users\u\**)`:           {"/mnt/c/Users/u/a"},
		`Read(config\secrets\*)`:        {"/w/config/secrets/a", "-/w/config/a"},
		"Read(app/[id]/page.tsx)":       {"/w/app/[id]/page.tsx"},
		"Read(routes/$id.tsx)":          {"/w/routes/$id.tsx"},
		"Read(My\u00a0Notes/caf\u00e9)": {"/w/My Notes/cafe\u0301", "/w/My\u00a0Notes/caf\u00e9"},
		"Read(.env:*)":                  {"/w/.env", "/w/.env.local"},
		"Read($PWD/a/b)":                {"/w/a/b"},
		"Read(/lib/**)":                 {"/w/lib/a", "-/lib/libc.so"},
		"Read(@types/**)":               {"/w/@types/a", "-/w/types/a"},
		`Read(/\*)`:                     {"/w/*", "-/etc/hosts"},
		"Read(/**)":                     {"/w/a", "-/etc/hosts"},
	} {
		paths := set(t, Deny, text).Paths([]string{"/w"}, filepath.Abs)
		check(t, text, files, func(file string) *Rule { return paths.Read(Deny, file) })
	}
}

func TestProjectDirectoryBeatsAncestorOfSameName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are Unix's")
	}
	workspace := t.TempDir()
	name := strings.Split(workspace, "/")[1]
	if err := os.Mkdir(filepath.Join(workspace, name), 0o700); err != nil {
		t.Fatal(err)
	}
	paths := set(t, Deny, "Edit(/"+name+"/**)").Paths([]string{workspace}, filepath.Abs)
	check(t, name, []string{name + "/a", "-a"}, func(file string) *Rule { return paths.Edit(Deny, filepath.Join(workspace, file)) })
}

func TestDenyDomainVariants(t *testing.T) {
	for _, text := range []string{"WebFetch(domain:example.com)", "WebFetch(domain:\u00a0“Example.com”)", "WebFetch(domain:.example.com)", "WebFetch(domain:*example.com)"} {
		check(t, text, []string{"https://example.com", "https://www.example.com", "-https://example.org"}, func(url string) *Rule { return set(t, Deny, text).Fetch(Deny, url) })
	}
}

func TestValidateRejectsIneffectiveRestrictions(t *testing.T) {
	listTools := func() []string { return []string{"shell", "web_search"} }
	for text, expectsError := range map[string]bool{
		"Bsh(rm *)": true, "Terminal(rm *)": true, "Bahs": true, "rm": true, ".env": true, "mcp_github": true, "WebSearch(news)": true,
		"Bash": false, "EnterWorktree": false, "FutureTool": false, "mcp__github": false,
	} {
		r := set(t, Deny, text)[0]
		r.Foreign = true
		if err := r.Validate(listTools); (err != nil) != expectsError || err != nil && !strings.Contains(err.Error(), text) {
			t.Errorf("Validate(%s) returned %v", text, err)
		}
	}
}
