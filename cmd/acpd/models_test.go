package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func assertMatches(t *testing.T, output, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(output) {
		t.Errorf("no match for %s in:\n%s", pattern, output)
	}
}

func TestModelsRetiredDefaultIsReplacedOnFirstRunAndOnResume(t *testing.T) {
	t.Parallel()
	mock := startProviderMock(t, "groq", "text Done.", "whisper-large-v3", "qwen/qwen3.8-27b")
	assertMatches(t, mock.runAcpd(t, 0, "-p", "go"), `does not list the default model groq/openai/gpt-oss-120b, so acpd picked groq/qwen/qwen3.8-27b`)
	if output := mock.runAcpd(t, 0, "-c", "-p", "go"); strings.Contains(output, "picked") {
		t.Errorf("the notice was repeated:\n%s", output)
	}
	assertMatches(t, mock.runAcpd(t, 0, "doctor"), `warning +model +groq/openai/gpt-oss-120b: the default model is not served, so acpd uses groq/qwen/qwen3.8-27b`)

	mock.setModels("qwen/qwen4-27b")
	assertMatches(t, mock.runAcpd(t, 0, "-c", "-p", "go"), `default model groq/qwen/qwen3.8-27b, so acpd picked groq/qwen/qwen4-27b(?s:.*)estimated at the rates of qwen/qwen3.8-27b`)
	assertMatches(t, mock.runAcpd(t, 0, "models"), `MODEL.*\ngroq/qwen/qwen4-27b \* +131072 +~0.8 +~4 +yes\n$`)
}

func TestModelsDefaultIsUsedOnceItIsListedAgain(t *testing.T) {
	t.Parallel()
	mock := startProviderMock(t, "groq", "text Done.", "qwen/qwen3.8-27b")
	mock.runAcpd(t, 0, "-p", "go")
	mock.setModels("qwen/qwen3.8-27b", "openai/gpt-oss-120b")
	assertMatches(t, mock.runAcpd(t, 0, "-p", "go"), `No model is set, so acpd picked groq/openai/gpt-oss-120b`)
}

func TestModelsChosenModelIsReportedAndNotReplaced(t *testing.T) {
	t.Parallel()
	mock := startProviderMock(t, "groq", "text Done.", "qwen/qwen3.8-27b")
	assertMatches(t, mock.runAcpd(t, 1, "-m", "groq/openai/gpt-oss-120b", "-p", "go"), "decommissioned")

	mock.site.Env = append(mock.site.Env, "ACPD_MODEL=groq/openai/gpt-oss-120b")
	assertMatches(t, mock.runAcpd(t, 1, "-p", "go"), "decommissioned")
	assertMatches(t, mock.runAcpd(t, 1, "doctor"), `problem +model +groq/openai/gpt-oss-120b: set in ACPD_MODEL, but it is not served`)
	assertMatches(t, mock.runAcpd(t, 0, "models"), `gpt-oss-120b is not on its server's list\n(?s:.*)MODEL.*\ngroq/qwen/qwen3.8-27b  .*\n$`)
}

func TestModelsDialectAtCustomBaseURL(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		model, config          string
		missingResponsesStatus int
		expectedPath           string
	}{
		"GPT":                        {model: "openai/gpt-6.2-sol", expectedPath: "/v1/responses"},
		"GPT without Responses":      {model: "openai/gpt-6.2-sol", missingResponsesStatus: 404, expectedPath: "/v1/chat/completions"},
		"GPT with 200 for Responses": {model: "openai/gpt-6.2-sol", missingResponsesStatus: 200, expectedPath: "/v1/chat/completions"},
		"GPT with 400 for Responses": {model: "openai/gpt-6.2-sol", missingResponsesStatus: 400, expectedPath: "/v1/chat/completions"},
		"GPT with 403 for Responses": {model: "openai/gpt-6.2-sol", missingResponsesStatus: 403, expectedPath: "/v1/chat/completions"},
		"GPT with 500 for Responses": {model: "openai/gpt-6.2-sol", missingResponsesStatus: 500, expectedPath: "/v1/chat/completions"},
		"GPT with dialect set":       {model: "openai/gpt-6.2-sol", config: "connections.openai.dialect = 'chat'", expectedPath: "/v1/chat/completions"},
		"other model":                {model: "openai/qwen3-coder", expectedPath: "/v1/chat/completions"},
		"Grok without Responses":     {model: "xai/grok-4.7", missingResponsesStatus: 404, expectedPath: "/v1/chat/completions"},
	} {
		t.Run(name, func(t *testing.T) {
			provider, id, _ := strings.Cut(c.model, "/")
			mock := startProviderMock(t, provider, "text Done.", id)
			mock.disableResponses(c.missingResponsesStatus)
			mock.site.WriteFile(filepath.Join(mock.site.Data, "config.toml"), c.config)
			mock.runAcpd(t, 0, "-m", c.model, "-p", "go")
			if path := mock.getLastRequest(t).path; path != c.expectedPath {
				t.Errorf("the request went to %s, expected %s", path, c.expectedPath)
			}
		})
	}
}

func TestModelsMaxCostCountsSurchargeOfInheritedPrice(t *testing.T) {
	t.Parallel()
	// At the long-prompt rates of gpt-5.6-sol this costs $2.43, and at its standard rates $1.22.
	mock := startProviderMock(t, "openai", "text Done.\nusage 300000 1000", "gpt-7-sol")
	assertMatches(t, mock.runAcpd(t, 0, "-m", "openai/gpt-7-sol", "--max-cost", "2", "-p", "go"), "price of openai/gpt-7-sol is unknown, so its cost is estimated")
	assertMatches(t, mock.runAcpd(t, 3, "-c", "--max-cost", "2", "-p", "go"), `has cost \$2.43`)
}
