package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"acpd/internal/testkit"
)

// providerMock is a provider's server. It lists models, rejects requests for others, and forwards the rest to a scripted model.
type providerMock struct {
	site *testkit.Site

	mu       sync.Mutex
	modelIDs []string
	// missingResponsesStatus, if not 0, is the answer to every request for the Responses API.
	missingResponsesStatus int
	// agentRequests are those that offer tools, which excludes requests for titles.
	agentRequests []capturedRequest
}

type capturedRequest struct {
	path, model string
	header      http.Header
	body        []byte
}

// startProviderMock points the built-in connection called provider at a new mock, whose model always plays replyScript.
func startProviderMock(t *testing.T, provider, replyScript string, modelIDs ...string) *providerMock {
	mock := &providerMock{site: testkit.NewSite(t, nil), modelIDs: modelIDs}
	model := testkit.NewModelFunc(t, func(testkit.Request) string { return replyScript })
	target, err := url.Parse(strings.TrimSuffix(model.URL, "/v1"))
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !mock.respondDirectly(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	prefix := strings.ToUpper(provider)
	mock.site.Env = append(mock.site.Env, prefix+"_BASE_URL="+server.URL+"/v1")
	if !slices.Contains([]string{"ollama", "llamacpp", "vllm", "lmstudio"}, provider) {
		mock.site.Env = append(mock.site.Env, prefix+"_API_KEY=test-key")
	}
	return mock
}

func (m *providerMock) respondDirectly(w http.ResponseWriter, r *http.Request) (hasResponded bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	body, _ := io.ReadAll(r.Body) // a partial body is rejected below
	r.Body = io.NopCloser(bytes.NewReader(body))
	var request struct {
		Model  string
		Stream bool
		Tools  []json.RawMessage
	}
	switch {
	case r.URL.Path == "/v1/models":
		fmt.Fprintf(w, `{"data":[{"id":"%s"}]}`, strings.Join(m.modelIDs, `"},{"id":"`))
	case r.Method == http.MethodGet:
		http.NotFound(w, r)
	case r.URL.Path == "/v1/responses" && m.missingResponsesStatus != 0:
		http.Error(w, "Unsupported path", m.missingResponsesStatus)
	case json.Unmarshal(body, &request) != nil || !request.Stream:
		http.Error(w, `{"error":{"message":"Invalid type for 'input'","code":"invalid_type"}}`, http.StatusBadRequest)
	case !slices.Contains(m.modelIDs, request.Model):
		http.Error(w, `{"error":{"message":"The model has been decommissioned","code":"model_decommissioned"}}`, http.StatusBadRequest)
	default:
		if len(request.Tools) > 0 {
			m.agentRequests = append(m.agentRequests, capturedRequest{r.URL.Path, request.Model, r.Header.Clone(), body})
		}
		return false
	}
	return true
}

func (m *providerMock) setModels(ids ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.modelIDs = ids
}

func (m *providerMock) disableResponses(status int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.missingResponsesStatus = status
}

func (m *providerMock) getLastRequest(t *testing.T) capturedRequest {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.agentRequests) == 0 {
		t.Fatal("the provider received no request with tools")
	}
	return m.agentRequests[len(m.agentRequests)-1]
}

// runAcpd returns the combined output, and fails the test unless acpd exits with expectedCode.
func (m *providerMock) runAcpd(t *testing.T, expectedCode int, args ...string) string {
	t.Helper()
	output, err := m.site.Command(args...).CombinedOutput()
	if code := codeOf(err); code != expectedCode {
		t.Fatalf("acpd %v exited with %d, expected %d:\n%s", args, code, expectedCode, output)
	}
	return string(output)
}
