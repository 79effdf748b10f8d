package hooks

import (
	"strings"
	"testing"

	"acpd/internal/setup"
)

func TestInterpret(t *testing.T) {
	for _, test := range []struct {
		name            string
		code            int
		stdout          string
		want            decision
		reason, failure string
	}{
		{"plain text", 0, "all is well", noOpinion, "", ""},
		{"a block beats an allow", 2, `{"decision":"approve","reason":"fine"}`, block, "stderr", ""},
		{"a block keeps its own reason", 2, `{"decision":"block","reason":"no"}`, block, "no", ""},
		{"a block with broken JSON", 2, `{"decision":`, block, "stderr", ""},
		{"JSON counts whatever the code", 1, `{"decision":"deny","reason":"no"}`, block, "no", ""},
		{"after a byte order mark", 0, "\uFEFF {\"decision\":\"block\"}\r\n", block, "", ""},
		{"the stricter of two", 0, `{"decision":"block","hookSpecificOutput":{"permissionDecision":"allow"}}`, block, "", ""},
		{"a wrong type loses no refusal", 0, `{"continue":"yes","decision":"block"}`, block, "", "JSON string as Continue"},
		{"but it loses an allow", 0, `{"continue":"yes","decision":"approve"}`, noOpinion, "", "JSON string as Continue"},
		{"Grok's allow", 0, `{"decision":"allow"}`, noOpinion, "", ""},
		{"a refusal that is not JSON", 0, `{"decision":"block","reason":"a "quote""}`, noOpinion, "", "not valid"},
		{"a refusal after text", 0, "Welcome\n{\n  \"decision\": \"block\"\n}\n", block, "", ""},
		{"an allow after text", 0, "Welcome\n" + `{"decision":"approve"}`, noOpinion, "", "text before its JSON"},
		{"a refusal amid text", 0, `Welcome {"hookSpecificOutput":{"permissionDecision":"deny"}} Bye`, noOpinion, "", "not valid"},
		{"a missing script", 127, "", noOpinion, "", "exit code 127: stderr"},
	} {
		a := hook{Event: "PreToolUse"}.interpret(test.code, []byte(test.stdout), "stderr\n")
		if a.decision != test.want || a.reason != test.reason || !strings.Contains(a.failure, test.failure) || (a.failure == "") != (test.failure == "") {
			t.Errorf("%s: got %d, %q and %q", test.name, a.decision, a.reason, a.failure)
		}
	}
}

func TestOnlyFalseEndsTheTurn(t *testing.T) {
	for value, ends := range map[string]bool{`false`: true, `true`: false, `"true"`: false, `1`: false, `null`: false} {
		if a, _ := (hook{}).decode([]byte(`{"continue":` + value + `}`)); (a.halt != "") != ends {
			t.Errorf("%s gives %q", value, a.halt)
		}
	}
}

func TestAHooksNameHoldsNoSecret(t *testing.T) {
	for want, h := range map[string]setup.Hook{
		"guard.py":       {Command: `TOKEN=secret uv run "$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.py --key secret`},
		"curl":           {Command: `curl -H "Authorization: secret" https://example.com/secret.sh`},
		"at example.com": {URL: "https://me:secret@example.com/secret?key=secret"},
	} {
		if got := (hook{Hook: h}).shortName(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPathIsNeverTakenForCode(t *testing.T) {
	const line = `'${CLAUDE_PROJECT_DIR}/a' "${CLAUDE_PROJECT_DIR}"`
	for dir, want := range map[string]string{"/my project": `'/my project/a' "/my project"`, "/$(date)": line, `/a"b`: line} {
		if got := (hook{Command: line, Dir: dir}).program(dir); got.Command != want || got.Env["CLAUDE_PROJECT_DIR"] != dir {
			t.Errorf("in %s it runs %s with %v", dir, got.Command, got.Env)
		}
	}
}
