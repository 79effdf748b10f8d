package toolbridge_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"acpd/event"
	"acpd/internal/rule"
	"acpd/internal/secrets"
	"acpd/internal/testkit/need"
	"acpd/toolbridge"
)

// createRepository runs script in a new repository with one commit, under an empty home directory.
func createRepository(t *testing.T, script string) toolbridge.Workspace {
	t.Helper()
	need.Program(t, "git")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	dir, err := toolbridge.RealPath(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(need.Program(t, "bash"), "-ec", `git config --global user.name Test; git config --global user.email test@example.com
		git init -q; echo TODO > a.txt; git add .; git commit -qm one; `+script)
	cmd.Dir, cmd.Env = dir, slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
	return toolbridge.Workspace{Dir: dir, Mode: event.ModeDefault}
}

func checkOutcomes(t *testing.T, ws toolbridge.Workspace, expected event.Outcome, calls ...string) {
	t.Helper()
	for _, call := range calls {
		if decision := judge(ws, call); decision.Outcome != expected {
			t.Errorf("in mode %s, %q is %s, expected %s: %s", ws.Mode, call, decision.Outcome, expected, decision.Why)
		}
	}
}

func TestCredentialReadsNeedConsent(t *testing.T) {
	ws := createRepository(t, `mkdir src; echo DB_PASSWORD=invented-1 | tee .env src/server.key; echo DB_PASSWORD= > .env.example
		echo save-exact=true > .npmrc; ln -s .env notes`)
	reads := []string{
		"read: .env", "read: notes", "read: src/server.key", "write: .env", "cat .env", "cat .en*", "sort < notes", "cd src && head ../.env",
		"grep -rn PASSWORD .", `grep -r 'x\|DB_'`, "grep -rv TODO .", "rg invented", "rg --hidden -g '!*.key' DB_", "git show HEAD:.env.production",
		"git blame .env", "git log -p -- .env", "git grep -a PASSWORD",
	}
	ordinaryReads := []string{
		"read: .env.example", "read: .npmrc", "ls -l .env", "wc -l .env", "test -f .env", "grep -rn TODO .", "grep -rl PASSWORD .", "grep -r --include='*.go' PASSWORD .",
		"rg -g '!*.key' PASSWORD", "git check-ignore .env", "git log --oneline -- .env", "git diff", "git grep PASSWORD",
	}
	for _, mode := range []event.Mode{event.ModeDefault, event.ModeAcceptEdits, event.ModeAuto} {
		broad := under(t, ws, mode, "allow Read; allow Edit; allow Bash; allow Bash(cat *); allow Read(**); allow Edit(/src/**)")
		checkOutcomes(t, broad, event.Asked, reads...)
		checkOutcomes(t, under(t, ws, mode, ""), event.Allowed, ordinaryReads...)
	}
	checkOutcomes(t, under(t, ws, event.ModePlan, ""), event.Asked, "read: .env", "cat .env")
	checkOutcomes(t, under(t, ws, event.ModeBypass, ""), event.Allowed, reads...)

	auto := under(t, ws, event.ModeAuto, "")
	checkOutcomes(t, auto, event.Asked, "confined: cat .env", "confined: cp .env copy", "confined: mv .env copy", "confined: base64 $PWD/.env", "confined: grep -R PASSWORD .")
	checkOutcomes(t, auto, event.Asked, `confined: for f in .env*; do cat "$f"; done`, "confined: for f in a.txt .env; do base64 ${f}; done", "confined: wc --files0-from=.env")
	checkOutcomes(t, auto, event.Allowed, `confined: for f in .env*; do echo "$f"; wc -l "$f"; cat a.txt; done`, `confined: for f in *.txt; do cat "$f"; done`)
	checkOutcomes(t, auto, event.Allowed, "confined: cp .env.example .env", "confined: echo A=1 >> .env", "confined: pytest", "confined: jq .data.key a.txt",
		"confined: tar czf a.tgz --exclude .env .", "confined: rm .env", "write: .env.local")

	checkOutcomes(t, under(t, ws, event.ModeDefault, "allow Read(.env)"), event.Allowed, "read: .env", "read: notes", "cat .env")
	checkOutcomes(t, under(t, ws, event.ModeDefault, "allow Edit(.env); allow Bash(cat .env)"), event.Allowed, "write: .env", "cat .env | wc -l")
	decision := judge(ws, "cat .env")
	if !slices.Equal(decision.Always, []string{"Read(/.env)"}) || decision.Waived("a hook allows it").Outcome != event.Asked {
		t.Errorf("the decision for cat .env is %+v", decision)
	}
}

func TestRecursiveSearchAsksOnlyForUnredactedSecrets(t *testing.T) {
	ws := createRepository(t, `mkdir api keys
		printf '%s\n' '# Server settings' PORT=3000 HOST=shop.internal DB_PASSWORD=invented-1 PIN_PASSWORD=hunter DB_URL=postgres://app:invented-2@db/app > .env
		printf '%s\n' RETRIES=3 CACHE_URL=redis://app:tiger@cache > api/.env
		printf '%s\n' 'payments:' '  vendor: Invented-3' > api/secrets.yaml
		printf '%s\n' '-----BEGIN PRIVATE KEY-----' aW52ZW50ZWQ '-----END PRIVATE KEY-----' > keys/server.key`)
	ws.Catalog = secrets.NewCatalog(func() []secrets.Value { return nil }, "")
	ws = under(t, ws, event.ModeAuto, "")
	checkOutcomes(t, ws, event.Allowed, "grep -rn PORT .", "grep -rn PASSWORD .", "grep -ri 'host\\|settings' .", "grep -r DB_URL .",
		"grep -rn -C2 PORT .", "rg --hidden RETRIES", "grep -r payments .")
	checkOutcomes(t, ws, event.Asked, "grep -r aW52 .", "grep -r CACHE_URL .", "grep -r vendor .", "grep -r -A1 RETRIES .", "grep -r -1 RETRIES .", "grep -rv PORT .",
		"grep -ro 'PASSWORD=.....' .", "grep -r --color=always invent .", "rg --hidden -r x invent", "grep -rn PORT .env")

	redactor := ws.NewRedactor([]toolbridge.Access{{Verb: toolbridge.Run, Target: "grep -rn PASSWORD .", Dir: ws.Dir}})
	if actual := redactor.Redact("invented-1"); actual != "[redacted:DB_PASSWORD]" {
		t.Errorf("the search would print %q", actual)
	}
}

func TestUnfilteredGitOutputCountsAsReadingItsFiles(t *testing.T) {
	ws := under(t, createRepository(t, `echo A=1 | tee .env private.txt; git add .; git commit -qm two
		echo '*.txt diff=text' > .gitattributes; echo A=2 | tee .env private.txt a.txt`), event.ModeAuto, "")
	checkOutcomes(t, ws, event.Allowed, "git diff", "git diff | tail", "git diff -- a.txt > a.patch", "git diff --stat > stat", "git show HEAD~1 > a.patch")
	checkOutcomes(t, ws, event.Asked, "git diff > a.patch", "confined: git diff --text | tail", "confined: git show | tee a.patch", "confined: git archive HEAD")

	ws = under(t, ws, event.ModeBypass, "deny Read(private.txt)")
	checkOutcomes(t, ws, event.Allowed, "git diff", "git diff a.txt | tail")
	checkOutcomes(t, ws, event.Denied, "git diff | tail", "git diff > a.patch")
}

func TestBlobSelectedByIDNeedsConsent(t *testing.T) {
	ws := createRepository(t, "git rev-parse HEAD HEAD:a.txt > ids")
	data, err := os.ReadFile(ws.Abs("ids"))
	if err != nil {
		t.Fatal(err)
	}
	commit, blob, _ := strings.Cut(strings.TrimSpace(string(data)), "\n")
	checkOutcomes(t, ws, event.Allowed, "git show "+commit, "git cat-file -s "+blob)
	checkOutcomes(t, ws, event.Asked, "git show "+blob[:8], "git cat-file -p "+blob)
}

const selectFilter = "echo '*.txt filter=x' > .gitattributes; "

func TestRepositoryProgramsNeedConsent(t *testing.T) {
	const nested = "git init -q inner; git -C inner commit -q --allow-empty -m one; "
	for name, c := range map[string]struct {
		script         string
		asked, allowed []string
	}{
		"external diff": {"git config diff.external prog", []string{"git diff", "confined: git log -p --ext-diff"}, []string{"git status", "git log -p", "git diff --no-ext-diff"}},
		"filter":        {selectFilter + "git config filter.x.clean prog", []string{"git status", "git diff", "git blame a.txt", "confined: git add ."}, []string{"git log"}},
		"include":       {selectFilter + `printf '[filter "x"]\nprocess = prog' > extra; git config include.path ../extra`, []string{"git status"}, nil},
		"unused filter": {"git config filter.x.clean prog; echo '*.bin filter=x' > .gitattributes",
			[]string{"confined: echo '* filter=x' > .gitattributes; git status", "confined: git add .", "git diff a.txt a.bin"}, []string{"git status", "git diff --stat | tail"}},
		"filter in another directory": {"mkdir a b; touch a/f b/f; git add .; echo 'f filter=x' > a/.gitattributes; git config filter.x.clean prog",
			[]string{"git status", "cd b && git status"}, nil},
		"gpg":           {"git config gpg.program prog", []string{"git log --format=%G?", "confined: git log --show-signature"}, []string{"git log"}},
		"gpg by config": {"git config gpg.ssh.program prog; git config log.showSignature true", []string{"git show"}, nil},
		"index hook":    {"mkdir h; touch h/post-index-change; git config core.hooksPath h", []string{"git status"}, []string{"git log"}},
		"alias":         {"git config alias.st '!prog'", []string{"confined: git st"}, []string{"git status"}},
		"partial clone": {"git config remote.o.promisor true; git config core.sshCommand prog", []string{"git log -p"}, nil},
		"submodule":     {nested + "(cd inner; touch a.txt; git add .; " + selectFilter + "); git add inner; git -C inner config filter.x.clean prog", []string{"git status"}, nil},
		"nested": {nested + "git -C inner config diff.external prog", []string{"git -C inner diff", "cd inner && git diff", "confined: git --git-dir=inner/.git diff"},
			[]string{"git diff"}},
		"nested hook": {nested + "mkdir -p inner/.git/hooks; touch inner/.git/hooks/pre-commit", []string{"confined: git -C inner commit -m x"}, []string{"git -C inner status"}},
		"bare":        {"git clone -q --bare . b.git; git -C b.git config diff.external prog", []string{"confined: git -C b.git diff HEAD HEAD"}, nil},
		"ordinary": {`git config --global diff.external prog; git config filter.lfs.process 'git-lfs filter-process'; git config core.fsmonitor prog
			git config diff.x.textconv prog; git config core.pager prog; git config core.sshCommand prog; mkdir h; touch h/pre-commit; git config core.hooksPath h`,
			nil, []string{"git status", "git diff", "git log -p", "confined: git log --cherry"}},
	} {
		t.Run(name, func(t *testing.T) {
			ws := under(t, createRepository(t, c.script), event.ModeAuto, "allow Bash(git status); allow Bash(git diff *)")
			checkOutcomes(t, ws, event.Asked, c.asked...)
			checkOutcomes(t, ws, event.Allowed, c.allowed...)
			ws.IsTrusted = true
			checkOutcomes(t, ws, event.Allowed, c.asked...)
		})
	}
}

func TestAlwaysAllowCoversRepositoryProgram(t *testing.T) {
	ws := createRepository(t, selectFilter+"git config filter.x.clean prog")
	offers := judge(ws, "git status").Always
	if len(offers) != 1 {
		t.Fatalf("the offered rules are %q, expected one", offers)
	}
	saved, err := rule.Parse(rule.Allow, offers[0], rule.ProjectAnswers, "")
	if err != nil {
		t.Fatal(err)
	}
	checkOutcomes(t, ws.Under(rule.Set{saved}), event.Allowed, "git status")
}
