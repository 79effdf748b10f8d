package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"acpd/internal/testkit"
)

// The provider's name is one that httptest's certificate holds. Only the proxy knows where it is.
func TestAPrivateProviderBehindAProxy(t *testing.T) {
	t.Parallel()
	provider := httptest.NewTLSServer(http.HandlerFunc(echoRequest))
	defer provider.Close()
	proxy := httptest.NewServer(tunnelTo(provider.Listener.Addr().String()))
	defer proxy.Close()

	site := testkit.NewSite(t, nil)
	site.Env = append(site.Env, "HTTPS_PROXY="+proxy.URL, "WORK_KEY=the-key", "TEAM=blue")
	site.WriteFile(filepath.Join(site.Data, "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: provider.Certificate().Raw})))
	const table = `model = "work/coder"
[connections.work]
base_url = "https://example.com/v1"
api_key_env = "WORK_KEY"
api_key_header = "api-key"
headers = { X-Team = "team ${TEAM}" }
query = { api-version = "1&2" }
extra_body = { routing = { order = ["a", 1] } }
`
	for more, want := range map[string]string{
		`ca_file = "ca.pem"`:      `example.com /v1/chat/completions?api-version=1%262 the-key team blue {"order":["a",1]}`,
		``:                        "set the connection's ca_file",
		`ca_file = "config.toml"`: "holds no certificate",
		`ca_file = "absent.pem"`:  "cannot use its ca_file",
	} {
		site.WriteFile(filepath.Join(site.Data, "config.toml"), table+more)
		if out, _ := site.Command("-p", "go").CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("with %q: got %s", more, out)
		}
	}
}

// echoRequest has the model say how it was asked.
func echoRequest(w http.ResponseWriter, r *http.Request) {
	var body struct{ Routing json.RawMessage }
	_ = json.NewDecoder(r.Body).Decode(&body)
	text, _ := json.Marshal(strings.Join([]string{r.Host, r.RequestURI, r.Header.Get("Api-Key"), r.Header.Get("X-Team"), string(body.Routing)}, " "))
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%s},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n", text)
}

// tunnelTo is a proxy that connects every client to one address.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		var copying sync.WaitGroup
		copying.Go(func() { _, _ = io.Copy(server, client); server.Close() })
		_, _ = io.Copy(client, server)
		client.Close()
		copying.Wait()
	}
}

func TestARunningOllamaIsFoundAndItsTinyWindowNoticed(t *testing.T) {
	t.Parallel()
	server := http.NewServeMux()
	server.HandleFunc("POST /v1/chat/completions", echoRequest)
	server.HandleFunc("GET /api/ps", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"models":[{"name":"qwen:4b","context_length":4096}]}`)
	})
	ollama := httptest.NewServer(server)
	defer ollama.Close()
	site := testkit.NewSite(t, nil)
	site.Env = append(site.Env, "OLLAMA_BASE_URL="+ollama.URL)
	out, err := site.Command("-p", "go").CombinedOutput()
	for _, want := range []string{"acpd picked ollama/qwen:4b", "OLLAMA_CONTEXT_LENGTH", "/v1/chat/completions"} {
		if err != nil || strings.Count(string(out), want) != 1 {
			t.Errorf("want %q once in %s (%v)", want, out, err)
		}
	}

	// An editor that has another model gets this one in its picker, without waiting for it.
	site.Env = append(site.Env, testkit.NewModel(t, "").Env()...)
	client := site.Start()
	client.Call("initialize", map[string]any{"protocolVersion": 1})
	client.Call("session/new", map[string]any{"cwd": site.Work, "mcpServers": []any{}})
	client.Await("the picker with Ollama's model", func(m testkit.Message) bool { return strings.Contains(fmt.Sprint(m.Params), "ollama/qwen:4b") })
}
