package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestWireFirstRequest compares the first request of a new installation with testdata/first-request/PROVIDER.txt,
// for each built-in provider's default model and for a model that the catalogue lacks.
func TestWireFirstRequest(t *testing.T) {
	t.Parallel()
	noticeLine := regexp.MustCompile(`acpd: .*\n`)
	for provider, models := range map[string]struct{ defaultID, unknownID string }{
		"openai":     {"gpt-6.2-sol", "gpt-9-sol"},
		"anthropic":  {"claude-sonnet-5-6", "claude-opus-9"},
		"xai":        {"grok-4.7", "grok-9"},
		"deepseek":   {"deepseek-v4-pro", "deepseek-v9-pro"},
		"openrouter": {"anthropic/claude-sonnet-5.6", "anthropic/claude-opus-9"},
		"groq":       {"openai/gpt-oss-120b", "qwen/qwen9-27b"},
		"mistral":    {"mistral-medium-latest", "mistral-large-9"},
		"gemini":     {"gemini-3.8-flash", "gemini-9-flash"},
		// A local server's default is the first model that it lists.
		"ollama":   {"qwen3-coder", "acme-coder"},
		"llamacpp": {"qwen3-coder", "acme-coder"},
		"vllm":     {"qwen3-coder", "acme-coder"},
		"lmstudio": {"qwen3-coder", "acme-coder"},
	} {
		t.Run(provider, func(t *testing.T) {
			var actual strings.Builder
			for _, args := range [][]string{{"-p", "go"}, {"-m", provider + "/" + models.unknownID, "-p", "go"}} {
				mock := startProviderMock(t, provider, "text Done.", models.defaultID, models.unknownID)
				notices := strings.Join(noticeLine.FindAllString(mock.runAcpd(t, 0, args...), -1), "")
				fmt.Fprintf(&actual, "$ acpd %s\n%s\n%s\n", strings.Join(args, " "), notices, formatRequest(t, mock.getLastRequest(t)))
			}
			path := filepath.Join("../../testdata/first-request", provider+".txt")
			if *update {
				if err := os.WriteFile(path, []byte(actual.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if expected := readText(t, path); actual.String() != expected {
				t.Errorf("the requests differ from %s, which -update rewrites:\n%s", path, &actual)
			}
		})
	}
}

// formatRequest prints one header or top-level field on each line. It omits the prompt and the tools' text.
func formatRequest(t *testing.T, request capturedRequest) string {
	var text strings.Builder
	fmt.Fprintln(&text, "POST", request.path)
	for _, name := range slices.Sorted(maps.Keys(request.header)) {
		if name != "Content-Length" {
			fmt.Fprintf(&text, "%s: %s\n", name, request.header.Get(name))
		}
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(request.body, &fields); err != nil {
		t.Fatal(err)
	}
	promptText := regexp.MustCompile(`"(text|content)":"(?:[^"\\]|\\.)*"`)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := promptText.ReplaceAllString(string(fields[name]), `"$1":"…"`)
		switch name {
		case "instructions":
			value = `"…"`
		case "tools":
			value = formatTools(t, fields[name])
		}
		fmt.Fprintf(&text, "  %s: %s\n", name, value)
	}
	sessionID := regexp.MustCompile(`\b[a-z2-7]{16}\b`)
	return sessionID.ReplaceAllString(text.String(), "SESSION")
}

// formatTools prints the type and field names of the first tool and of each tool that edits files.
func formatTools(t *testing.T, document json.RawMessage) string {
	var tools []json.RawMessage
	if err := json.Unmarshal(document, &tools); err != nil {
		t.Fatal(err)
	}
	var descriptions []string
	for index, definition := range tools {
		var (
			fields map[string]json.RawMessage
			tool   struct {
				Type, Name string
				Function   struct{ Name string }
			}
		)
		if err := errors.Join(json.Unmarshal(definition, &fields), json.Unmarshal(definition, &tool)); err != nil {
			t.Fatal(err)
		}
		if name := cmp.Or(tool.Name, tool.Function.Name); index == 0 || name == "apply_patch" || name == "edit_file" {
			descriptions = append(descriptions, fmt.Sprintf("%s %v", strings.TrimSpace(tool.Type+" "+name), slices.Sorted(maps.Keys(fields))))
		}
	}
	return strings.Join(descriptions, ", ") + ", …"
}
