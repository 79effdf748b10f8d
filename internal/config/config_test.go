package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"acpd/sampler"
)

const sample = `model = "work/org/coder"

[connections.work]
dialect = "chat"
base_url = "http://localhost:8000/v1"
api_key_env = "WORK_KEY"
context_window = 128000
`

func load(t *testing.T, text string, environment ...string) (*Config, error) {
	t.Helper()
	for _, name := range []string{"ACPD_MODEL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"} {
		t.Setenv(name, "")
	}
	for _, pair := range environment {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(home)
}

func resolve(t *testing.T, text string, environment ...string) string {
	t.Helper()
	c, err := load(t, text, environment...)
	if err != nil {
		return err.Error()
	}
	connection, id, err := c.Find(c.Model)
	if err == nil {
		_, err = connection.URL()
	}
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(connection.Name, " ", id, " ", connection.Dialect, " ", connection.BaseURL, " ", connection.NeedsKey, " ", connection.TraitsOf(id).ContextWindow, c.Warnings())
}

func TestTheFileAsPeopleSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean":    sample,
		"CRLF":     strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":      "\uFEFF" + sample,
		"UTF-16":   utf16,
		"comments": "# caf\xe9\n\n" + strings.ReplaceAll(sample, "\n", " # why\n\n"),
		"case":     strings.NewReplacer("model", "Model", "connections.work", "Connections.Work", "base_url", "BASE_URL", "chat", "Chat").Replace(sample),
	} {
		if got := resolve(t, text); got != "work org/coder chat http://localhost:8000/v1 true 128000 []" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestResolve(t *testing.T) {
	for _, c := range []struct {
		file        string
		environment []string
		want        string
	}{
		{sample, []string{"ACPD_MODEL=openai/gpt"}, "openai gpt responses https://api.openai.com/v1 true 0"},
		{"", []string{"ACPD_MODEL=openai/gpt", "OPENAI_BASE_URL=http://env"}, "openai gpt chat http://env false 0"},
		{"[connections.openai]\nbase_url='http://file'\ndialect='responses'", []string{"ACPD_MODEL=openai/gpt", "OPENAI_BASE_URL=http://env"}, "responses http://env "},
		{"", []string{"ACPD_MODEL=anthropic/c", "ANTHROPIC_BASE_URL=http://env/"}, "messages http://env/v1 false"},
		{"", []string{"ACPD_MODEL=anthropic/c", "ANTHROPIC_BASE_URL=http://env/gate/v1/"}, "messages http://env/gate/v1 false"},
		{"", []string{"ACPD_MODEL=anthropic/c", "ANTHROPIC_BASE_URL=https://api.anthropic.com"}, "https://api.anthropic.com/v1 true"},
		{"model='box/m'\n[connections.box]\nprovider='Ollama'\nbase_url='http://box:11434'", nil, "chat http://box:11434/v1 false"},
		{"model='second/m'\n[connections.second]\nprovider='anthropic'", nil, "messages https://api.anthropic.com/v1 true"},
		{"", []string{"ACPD_MODEL=gpt"}, "not written connection/model"},
		{"", []string{"ACPD_MODEL=openai/gpt", "OPENAI_BASE_URL=localhost:80"}, "URL; set OPENAI_BASE_URL"},
		{"model='a/b'\n[connections.a]", nil, "URL; set its base_url in config.toml"},
		{"[connections.a]\nbase_url = 'localhost:80'", nil, "config.toml:2: base_url must begin"},
		{strings.Replace(sample, "WORK_KEY", "sk-pasted", 1), nil, "config.toml:6: api_key_env must name an environment variable"},
		{strings.Replace(sample, "chat", "sk-pasted", 1), nil, "config.toml:4: dialect must be one of chat, responses, messages"},
		{sample + "provider = 'acme'", nil, "config.toml:8: provider must be one of"},
		{sample + "[connections.work.headers]\nA = 'b'\n'Key: sk-pasted' = ''", nil, "config.toml:10: a header's name"},
		{sample + `headers = { A = "sk-pasted\nB: c" }`, nil, "config.toml:8: a header's value"},
		{sample + "extra_body = { a = [nan] }", nil, "config.toml:8: extra_body"},
		{sample + "price = { input = 1 }", nil, "config.toml:8: price needs"},
		{sample + "[connections.work.models.m]\nprice = { input = 1, output = -2 }", nil, "config.toml:9: price needs"},
		{sample + "thought_levels = ['deep']", nil, "config.toml:8: thought_levels"},
		{"[connections.'a/b']", nil, "config.toml:1: a connection's name"},
		{"fast_model = 'mini'", nil, "config.toml:1: fast_model"},
		{sample + "colour = 1", nil, `config.toml:8: the key "connections.work.colour" is unknown`},
		{"\nmodel = work/coder", nil, "write text in quotes"},
		{"\nmodel = 'acme/coder'", nil, `config.toml:2: there is no connection "acme"`},
		{"\nmodel = 'coder'", nil, `config.toml:2: the model "coder" is not written`},
		{sample + "max_cost = 1", nil, "no effect; move it above the first table"},
		{sample + "[connections.work.models.qwen2.5-coder]", nil, "no effect; put quotes around"},
		{sample + "[connections.work.models.m]\nimage = true", nil, "no effect; check its spelling"},
		{"model='a/b'\nconnections.a.base_url='http://box/v1/chat/completions/'", nil, "chat http://box/v1 false"},
		{"model='a/b'\nconnections.a.base_url='http://box/chat/completions'", nil, "chat http://box false"},
		{"model='a/b'\nconnections.a.base_url='http://box/v1/messages'", nil, "messages http://box/v1 false"},
		{"model='azure/b'\nconnections.azure.base_url='http://box/d/chat/completions?v=1'", nil, "chat http://box/d?v=1 false"},
		{"", []string{"ACPD_MODEL=openai/gpt", "OPENAI_BASE_URL=http://env/v1/responses"}, "responses http://env/v1 "},
		{"[connections.a]\n\ncontext_window = '128k'", nil, "config.toml:3: connections.a.context_window cannot be a TOML string"},
		{"model =\u00a0'a/b'", nil, "config.toml:1: U+00A0"},
		{"model\u00a0= 'a/b'", nil, "config.toml:1: U+00A0"},
		{"model = “a/b”", nil, "config.toml:1: U+201C"},
		{"model='a/b'\nmodel='c/d'", nil, "config.toml:2: "},
		{"\nmax_cost = -1", nil, "config.toml:2: max_cost must be"},
		{"\nmax_cost = nan", nil, "config.toml:2: max_cost must be"},
		{"max_cost = 2\n" + sample + "price = {input = 1, output = 2.5}\n[connections.work.models.'org/coder']\ncontext_window = 700", nil, "true 700 []"},
		{"[connections.xai]\n[connections.XAI]", nil, `two connections are named "xai"`},
		{sample + "api_key = 'sk-pasted'", nil, "config.toml:8: acpd takes no key from this file"},
	} {
		if got := resolve(t, c.file, c.environment...); !strings.Contains(got, c.want) || strings.Contains(got, "sk-pasted") {
			t.Errorf("%q with %v: got %q, want %q", c.file, c.environment, got, c.want)
		}
	}
}

func TestSecretVariables(t *testing.T) {
	c, err := load(t, sample+"[connections.openai]\napi_key_env='OTHER'\nheaders={A='Bearer ${IN_HEADER}'}\nquery={a='${IN_QUERY}'}")
	for _, name := range []string{"WORK_KEY", "OTHER", "IN_HEADER", "IN_QUERY", "OPENAI_API_KEY"} {
		if err != nil || !slices.Contains(c.SecretVariables(), name) {
			t.Errorf("%s is missing (%v)", name, err)
		}
	}
}

func TestHomeExpandsATilde(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	for setting, want := range map[string]string{"": filepath.Join(user, ".acpd"), "~/data": filepath.Join(user, "data"), "~data": "~data"} {
		t.Setenv("ACPD_HOME", setting)
		if got, err := Home(); got != want || err != nil {
			t.Errorf("%q: got %q, %v", setting, got, err)
		}
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("SET", "a${SET}\n")
	t.Setenv("UNSET", "")
	if got, err := Expand("$SET ${SET}-${SET} ${"); got != "$SET a${SET}-a${SET} ${" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Expand("Bearer ${UNSET}"); err == nil || !strings.Contains(err.Error(), "UNSET is not set") {
		t.Errorf("got %v", err)
	}
}

// The sampler stands above this package, so the lists cannot be shared.
func TestTheNamesAreTheSamplers(t *testing.T) {
	if !slices.Equal(providerNames(), sampler.Providers()) || !slices.Equal(thoughtLevels(), sampler.ThoughtLevels()) ||
		!slices.Equal(dialects(), []string{sampler.Chat, sampler.Responses, sampler.Messages}) {
		t.Error("the lists differ")
	}
}
