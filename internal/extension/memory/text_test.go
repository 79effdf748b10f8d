package memory

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"acpd/internal/secrets"
)

func TestSecretsAreHidden(t *testing.T) {
	t.Setenv("ODD_NAME", "connectionskey")
	t.Setenv("DB_PASSWORD", "correcthorse")
	t.Setenv("CREDENTIALS_PROFILE", "production")
	redact := newRedactor(func() []string { return []string{"ODD_NAME"} })
	// A secret stands between ⟦ and ⟧.
	for _, line := range []string{
		"use ⟦connectionskey⟧ or ⟦correcthorse⟧",
		"⟦sk-ant-api03-abcdefghijklmnop0123⟧, ⟦ghp_" + strings.Repeat("a", 36) + "⟧ and ⟦AKIA" + "ABCDEFGHIJKLMNOP⟧",
		"⟦-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----⟧ after",
		"postgres://app:⟦p@ss⟧@db/x", "Authorization: Basic ⟦dXNlcjpwYXNzd29yZA==⟧", "curl -u me:⟦letmein⟧ x", "mysql -u root -p⟦letmein⟧",
		"export DB_PASSWORD=⟦letmein⟧", `{"apiKey": ⟦"letmein"⟧}`, "--token ⟦a1b2c3d4e5⟧", "--password ⟦letmein⟧",
		"my password is ⟦hunter2⟧", "the password for the staging database is ⟦Tr0ub4dor&3⟧", "password: ⟦swordfish⟧", "数据库密码是⟦abc12345⟧",
		"it is ⟦wJalrXUtnFEMI7K7MDENGbPxRfiCY3XAMPLEKEY9⟧",
		"the secret token is ⟦x7Kq92⟧", "my secret password: ⟦swordfish⟧", "**Password:** ⟦hunter2⟧", "`token`: ⟦x7Kq92⟧", "Bearer ⟦abcdefgh12345678⟧", "DB_PASSWORD_PROD=⟦letmein⟧",

		"The token is stored in $TOKEN, and the password is in the vault.", "api_key_env = WORK_KEY", "token := lexer.Next()", "a limit of 4096 tokens: fine",
		"commit 53aa51172d142c89d9012cce15ae4d6cc0ca6895 and 550e8400-e29b-41d4-a716-446655440000", "TestAFactIsRecalledByItsMeaningInProcess2",
		"The secret is kept at ~/.keys/k1", "Tokens expire after 24h; the token is valid.", "https://example.com:8080/a@b", "the token uses sha256 or base64",
		"The API uses Bearer authentication.", "Set TOKEN_TTL=3600 and token_type=bearer in production", "The secret is base64-encoded.", "fetch needs credentials: 'include'",
	} {
		plain, want := strings.NewReplacer("⟦", "", "⟧", "").Replace(line), regexp.MustCompile(`(?s)⟦.*?⟧`).ReplaceAllString(line, secrets.Placeholder)
		if got := redact(plain); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestNotesAsPeopleWriteThem(t *testing.T) {
	const text = "# Build\n\n- One (2026-01-02)\n  and more\n  - below\n* Two (2026-01-02)\n\n---\n<!--\n- no\n-->\n## Run\nA paragraph\n#hashtag\n\n1. Three\n```\n# code\n\n```\n"
	const want = `Build "One (2026-01-02)\nand more\n- below" 1|Build "Two" 2026|Run "A paragraph\n#hashtag" 1|Run "Three\n` + "```" + `\n# code\n\n` + "```" + `" 1|`
	for _, data := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n"), strings.ReplaceAll(text, "\n", "\r"), strings.ReplaceAll(text, "* ", "*\t"),
		strings.NewReplacer("* ", "*\u00a0", "## ", "##\u3000").Replace(text)} {
		var got strings.Builder
		for _, n := range (notesFile{data: []byte(data)}).notes() {
			fmt.Fprintf(&got, "%s %q %d|", n.heading, n.text, n.written.Year())
		}
		if got.String() != want {
			t.Errorf("got  %s\nwant %s", &got, want)
		}
	}
}

func TestChunksKeepAllTheText(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"word", " ", ". ", "\n", "长", strings.Repeat("长", 400)}
	for range 300 {
		var text strings.Builder
		for range random.IntN(300) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		parts := chunks(text.String())
		for _, part := range parts {
			if part == "" || len(part) > chunkSize || !utf8.ValidString(part) {
				t.Fatalf("a chunk is %q", part)
			}
		}
		if squeeze := strings.NewReplacer(" ", "", "\n", "").Replace; squeeze(strings.Join(parts, "")) != squeeze(text.String()) {
			t.Fatalf("text was lost of %q", &text)
		}
	}
}

func TestAFactIsNotSwallowedByWhatAFileLeavesOpen(t *testing.T) {
	s := newManager(t).global()
	for _, text := range []string{"<!-- old\n- no", "```sh\nmake\n"} {
		write(t, s, mainFile, text)
		if _, err := s.add(t.Context(), mainFile, "New."); err != nil {
			t.Fatal(err)
		}
		if notes := s.read(mainFile).notes(); len(notes) == 0 || notes[len(notes)-1].text != "New." {
			t.Errorf("%q has %+v", text, notes)
		}
	}
}

func TestClosingStopsTheWorkOnALongSession(t *testing.T) {
	ctx, closing := context.WithCancel(t.Context())
	s, looked := &syncer{Manager: newManager(t)}, 0
	s.redact = func(text string) string { looked++; closing(); return text }
	if err := s.putSession(ctx, s.global(), "source", "1", make([]observation, 100), nil); err == nil || looked != 1 {
		t.Errorf("%d messages were looked through, with the error %v", looked, err)
	}
}

func TestAMergeMustLookWhole(t *testing.T) {
	list := func(n int) string { return strings.Repeat("- A fact of some length.\n", n) }
	for merged, want := range map[string]bool{list(20): true, list(10): true, list(9): false, list(70): false, strings.Repeat("Prose. ", 70): false} {
		if looksWhole(merged, list(20), 20) != want {
			t.Errorf("%d bytes: want %t", len(merged), want)
		}
	}
}
