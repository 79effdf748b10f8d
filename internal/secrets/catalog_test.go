package secrets

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func createCatalog(t testing.TB) (catalog *Catalog, home string) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	return NewCatalog(func() []Value { return nil }, filepath.Join(home, "config.toml")), home
}

func redactWithCatalog(catalog *Catalog, root, text string, disclosedPaths ...string) string {
	return NewNamedRedactor(catalog.ListValues([]string{root}, disclosedPaths, func(string) bool { return false })).Redact(text)
}

func TestCatalogFindsSecretsAndLeavesOrdinaryValues(t *testing.T) {
	// A secret stands between ⟦ and ⟧.
	files := map[string]string{
		"work/.env": `export DB_PASSWORD="⟦correct horse⟧"` + "\nAPI_KEY=⟦hunter2⟧ # comment\r\nDATABASE_URL=postgres://app:⟦p4ssw0rd⟧@db/app\nSTRIPE=⟦sk_invented_a1b2c3d4e5f6g7h8⟧\n" +
			"DEBUG=true\nPORT=3000\nUSE_TOKEN=false\nPOSTGRES_PASSWORD=postgres\nMODEL=claude-sonnet-4-20250514\nSORT_KEY=created_at\nTOKEN_TTL=86400000\n" +
			"KEY=./certs/server.key\nMQ_USER=bookshop\nMQ_PASSWORD=bookshop\nSHARED_SECRET=from-the-template\nEMPTY_TOKEN=\nNEXT=neighbour\n",
		"work/.git/config":         "[remote \"origin\"]\n\turl = https://someone:⟦invented-remote⟧@host.test/a.git\n[user]\n\tname = Someone\n",
		"work/.env.example":        "SHARED_SECRET=from-the-template\n",
		"work/a/b/secrets.yaml":    "db:\n  password: ⟦invented-yaml⟧\n  host: database.internal\n",
		"work/config/master.key":   "⟦0123456789abcdef0123⟧\n",
		"work/node_modules/x/.env": "TOKEN=dependency-fixture\n",
		".aws/credentials":         "[default]\naws_secret_access_key = ⟦invented/aws+key⟧\nregion = eu-west-1\n",
		".docker/config.json":      `{"auths":{"registry.test":{"auth":"⟦aW52ZW50ZWQ6cGFzcw==⟧"}},"credsStore":"desktop"}`,
		".netrc":                   "machine host.test login someone password ⟦invented-netrc⟧\n",
		".npmrc":                   "//registry.test/:_authToken=⟦invented-npm⟧\nsave-exact=true\n",
		".git-credentials":         "https://someone:⟦invented-git⟧@host.test\n",
		".pgpass":                  "db:5432:app:someone:⟦invented-pg⟧\n",
		".m2/settings.xml":         "<server><id>internal</id><password>⟦invented-maven⟧</password></server>",
		".ssh/deploy":              "⟦-----BEGIN OPENSSH PRIVATE KEY-----\naW52ZW50ZWQga2V5IGxpbmU\n-----END OPENSSH PRIVATE KEY-----⟧\n",
		".config/gh/hosts.yml":     "host.test:\n    oauth_token: ⟦invented-gh⟧\n    git_protocol: https\n",
	}
	catalog, home := createCatalog(t)
	removeMarks := strings.NewReplacer("⟦", "", "⟧", "").Replace
	for name, text := range files {
		writeFile(t, filepath.Join(home, name), removeMarks(text))
	}
	for name, text := range files {
		redacted := redactWithCatalog(catalog, filepath.Join(home, "work"), removeMarks(text))
		actual := regexp.MustCompile(`\[redacted:[\w.-]+\]`).ReplaceAllString(redacted, "#")
		if expected := regexp.MustCompile(`(?s)⟦.*?⟧`).ReplaceAllString(text, "#"); actual != expected {
			t.Errorf("%s: got\n%s\nexpected\n%s", name, actual, expected)
		}
	}
}

func TestCatalogFollowsChangesAndDisclosure(t *testing.T) {
	catalog, _ := createCatalog(t)
	root := t.TempDir()
	path := filepath.Join(root, "api", ".env")
	t.Setenv("SERVICE_TOKEN", "invented-2")
	for _, value := range []string{"invented-1", "invented-2"} {
		writeFile(t, path, "TOKEN="+value)
		if actual := redactWithCatalog(catalog, root, "invented-1"); actual != "[redacted:TOKEN]" {
			t.Errorf("with TOKEN=%s, got %q", value, actual)
		}
	}
	if actual := redactWithCatalog(catalog, root, "invented-2", path); actual != "invented-2" {
		t.Errorf("the value of a disclosed file became %q", actual)
	}
}

func TestCatalogCoversTheDotenvAboveTheWorkspace(t *testing.T) {
	catalog, _ := createCatalog(t)
	top := t.TempDir()
	writeFile(t, filepath.Join(top, ".git", "HEAD"), "")
	writeFile(t, filepath.Join(top, ".env"), "TOKEN=invented-1")
	if actual := redactWithCatalog(catalog, filepath.Join(top, "services", "api"), "invented-1"); actual != "[redacted:TOKEN]" {
		t.Errorf("got %q", actual)
	}
}

func TestCatalogFinishesALargeTreeOverSeveralScans(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "a", "b", "c", ".env")
	writeFile(t, path, "")
	tree := newTree(root)
	for scanCount := 1; scanCount <= 3; scanCount++ {
		if paths := tree.scan(1); (len(paths) == 1) != (scanCount == 3) {
			t.Errorf("scan %d found %q", scanCount, paths)
		}
	}
}

// BenchmarkListValues measures the cost per call in a tree of 20,000 directories.
func BenchmarkListValues(b *testing.B) {
	catalog, _ := createCatalog(b)
	root, past := b.TempDir(), time.Now().Add(-time.Hour)
	for index := range 20_000 {
		dir := filepath.Join(root, fmt.Sprint(index/100), fmt.Sprint(index))
		writeFile(b, filepath.Join(dir, "main.go"), "")
		if err := os.Chtimes(dir, past, past); err != nil {
			b.Fatal(err)
		}
	}
	start := time.Now()
	redactWithCatalog(catalog, root, "")
	firstCall := time.Since(start)
	for b.Loop() {
		redactWithCatalog(catalog, root, "")
	}
	b.ReportMetric(float64(firstCall.Milliseconds()), "ms/first")
}

func TestCatalogLeavesIdentifiersInSourceCode(t *testing.T) {
	catalog, home := createCatalog(t)
	root := t.TempDir()
	const dotenv = "STORAGE_KEY=settings\nPASSWORD_HASHER=argon2\nTOKEN_ENCODING=cl100k_base\nAUTH_COOKIE=auth_token\nTHEME_KEY=app.color-theme\n" +
		"WEBHOOK_URL=http://localhost:3000/hooks\nDB_DSN=sqlite:///app.db\n"
	writeFile(t, filepath.Join(root, ".env"), dotenv+"API_KEY=customer\nPIN_PASSWORD=hunter\n")
	writeFile(t, filepath.Join(root, "k8s", "secrets.yaml"), "secretKey: database_url\n")
	writeFile(t, filepath.Join(home, ".azure", "cliextensions", "ml", "_token.py"), "token = access_token\npassword = read_password2\n")
	const source = dotenv + "secretKey: database_url\ntoken = access_token\nread_password2(customer, hunter)\n"
	if actual := redactWithCatalog(catalog, root, source); actual != source {
		t.Errorf("got\n%s\nexpected\n%s", actual, source)
	}
}

func TestCatalogRedactsWebhooksAndShortAssignments(t *testing.T) {
	for line, expected := range map[string]string{
		"SLACK_WEBHOOK=https://hooks.test/services/T/B/inventedLettersOnlyToken": "SLACK_WEBHOOK=[redacted:SLACK_WEBHOOK]",
		"CHAT_WEBHOOK_URL=https://hooks.test/inventedtoken":                      "CHAT_WEBHOOK_URL=[redacted:CHAT_WEBHOOK_URL]",
		"SENTRY_DSN=https://inventedlettersonly@errors.test/1":                   "SENTRY_DSN=[redacted:SENTRY_DSN]",
		"DSN=app:hunter@tcp(db)/app":                                             "DSN=[redacted:DSN]",
		"DB_PASSWORD_PROD=invented-1":                                            "DB_PASSWORD_PROD=[redacted:DB_PASSWORD_PROD]",
		"API_KEY=inventedlettersonly":                                            "API_KEY=[redacted:API_KEY]",
		"API_KEY=inventedletter":                                                 "API_KEY=[redacted:API_KEY]",
		"DEPLOY_TOKEN=inventedletter":                                            "DEPLOY_TOKEN=[redacted:DEPLOY_TOKEN]",
		"DEPLOY_TOKEN=letmein":                                                   "[redacted:DEPLOY_TOKEN]",
		"API_KEY=letmein":                                                        "[redacted:API_KEY]",
		"PIN_PASSWORD=hunter":                                                    "[redacted:PIN_PASSWORD]",
		`export PIN_PASSWORD="4711" # comment`:                                   "export [redacted:PIN_PASSWORD] # comment",
	} {
		catalog, _ := createCatalog(t)
		root := t.TempDir()
		writeFile(t, filepath.Join(root, ".env"), line+"\n")
		if actual := redactWithCatalog(catalog, root, line); actual != expected {
			t.Errorf("%s became %q, expected %q", line, actual, expected)
		}
	}
}

func TestResolvePlaceholdersDistinguishesSecretsWithOneName(t *testing.T) {
	catalog, _ := createCatalog(t)
	catalog.AddEnvironment("TOKEN=invented-1", "TOKEN=invented-2", "PASSWORD=invented-3", "SECRET=invented-4")
	const fileText = "a = invented-1\nb = invented-2\nc = invented-3\n"
	for quote, expected := range map[string]string{
		"a = [redacted:TOKEN]\nb = [redacted:TOKEN]": "a = invented-1\nb = invented-2",
		"b = [redacted:TOKEN]":                       "b = invented-2",
		"= [redacted:TOKEN]":                         "= [redacted:TOKEN]",
		"  c = [redacted:PASSWORD]":                  "  c = invented-3",
		"[redacted:SECRET]":                          "[redacted:SECRET]",
	} {
		if actual := catalog.ResolvePlaceholders(quote, fileText); actual != expected {
			t.Errorf("%q became %q, expected %q", quote, actual, expected)
		}
	}
}
