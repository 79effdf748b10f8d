package mcp

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"acpd/internal/config"
	"acpd/internal/setup"
)

func resolved(t *testing.T, server config.Server) (settings, error) {
	login := func(context.Context, string) []string { return []string{"FROM_LOGIN=login", "EMPTY="} }
	return Machine{Environ: login}.resolve(t.Context(), setup.Server{Server: server, Dir: filepath.FromSlash("/project")}, "/project/sub")
}

func TestVariables(t *testing.T) {
	t.Setenv("WITHHELD_KEY", "${FROM_LOGIN}")
	for text, want := range map[string]string{
		"${FROM_LOGIN}-${env:FROM_LOGIN}":  "login-login",
		"${UNSET:-a b}${EMPTY:-c}${EMPTY}": "a bc",
		"${WITHHELD_KEY}":                  "${FROM_LOGIN}",
		"${CLAUDE_PROJECT_DIR}":            "/project/sub",
		"$HOME ${1} ${x%.go} ${} ${":       "$HOME ${1} ${x%.go} ${} ${",
		"${UNSET}":                         "it needs the variable UNSET",
	} {
		s, err := resolved(t, config.Server{Command: "run", Args: []string{text}})
		if got := s.args[0]; err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s becomes %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestPathsAndPassedVariables(t *testing.T) {
	t.Setenv("WITHHELD_KEY", "key")
	s, err := resolved(t, config.Server{Command: "bin/run", Cwd: "tools", EnvVars: []string{"WITHHELD_KEY", "UNSET"}, Env: map[string]string{"FROM_LOGIN": "own"}})
	got := filepath.ToSlash(fmt.Sprint(s.command, " ", s.dir, " ", s.env))
	if want := "/project/bin/run /project/tools [EMPTY= CLAUDE_PROJECT_DIR=/project/sub PWD=/project/tools WITHHELD_KEY=key FROM_LOGIN=own]"; err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestErrorsHideEveryValueAndResultsOnlyCredentials(t *testing.T) {
	s, _ := resolved(t, config.Server{Command: "run", Env: map[string]string{
		"STAGE": "production", "DEBUG": "1", "KEY_FILE": "/etc/key.pem", "GITHUB_PAT": `gh"p/secret`, "DATABASE": "postgres://me:hunter2hunter2@db",
	}})
	const said = `production 1 /etc/key.pem gh"p/secret gh\"p/secret hunter2hunter2`
	if got := s.redactors.all.Redact(said); got != "[redacted] 1 [redacted] [redacted] [redacted] [redacted]" {
		t.Errorf("an error reads %s", got)
	}
	if got := s.redactors.credentials.Redact(said); got != "production 1 /etc/key.pem [redacted] [redacted] [redacted]" {
		t.Errorf("a result reads %s", got)
	}

	last := tail{redactor: s.redactors.all}
	last.follow(strings.NewReader(strings.Repeat("old\n", 100) + strings.Repeat("x", tailLineBytes-7) + "hunter2hunter2" + strings.Repeat("y", 1<<20) + "\n\x1b[2Jend"))
	if got := last.String(); len(got) > 400 || strings.ContainsAny(got, "hy\x1b") || !strings.HasSuffix(got, "end") {
		t.Errorf("the last words are %q", got)
	}
}

func TestArgumentsAreHiddenLikeVariables(t *testing.T) {
	args := []string{"@scope/db@1.2", "/srv/v2", "--api-key", "lowercase", "postgres://u:hunter2hunter2@db", "-k", "Opaque42", "--token=tok-12345"}
	s, _ := resolved(t, config.Server{Command: "npx", Args: args})
	said := strings.Join(args, " ")
	if got := s.redactors.all.Redact(said); got != "@scope/db@1.2 /srv/v2 --api-key [redacted] [redacted] -k [redacted] --token=[redacted]" {
		t.Errorf("an error reads %s", got)
	}
	if got := s.redactors.credentials.Redact(said); got != "@scope/db@1.2 /srv/v2 --api-key [redacted] postgres://u:[redacted]@db -k Opaque42 --token=[redacted]" {
		t.Errorf("a result reads %s", got)
	}
}
