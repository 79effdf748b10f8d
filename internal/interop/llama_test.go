package interop

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"acpd/internal/testkit"
)

const (
	// Even a tiny model knows this.
	question, answer = "What is the capital of France?", "Paris"
	contextWindow    = 2048
)

func TestLlamaServer(t *testing.T) {
	baseURL := startLlamaServer(t)
	for _, dialect := range []string{"chat", "responses", "messages"} {
		t.Run(dialect, func(t *testing.T) { testDialect(t, baseURL, dialect) })
	}
}

func testDialect(t *testing.T, baseURL, dialect string) {
	newSite := func(t *testing.T) *testkit.Site {
		site := testkit.NewSite(t, nil)
		site.Env = append(site.Env, "ACPD_MODEL=llamacpp/local", "LLAMACPP_BASE_URL="+baseURL)
		site.WriteFile(filepath.Join(site.Data, "config.toml"), fmt.Sprintf("[connections.llamacpp]\ndialect = %q\nmax_output_tokens = 32\n", dialect))
		return site
	}

	t.Run("answers acpd -p", func(t *testing.T) {
		printed := run(t, newSite(t), testkit.Binary(t), "--output-format", "json", "-p", question).mustExit(t, 0)
		var result struct {
			Text       string
			StopReason string `json:"stop_reason"`
			Usage      struct{ Input, Output int }
		}
		check(t, json.Unmarshal([]byte(printed.stdout), &result))
		wantIn(t, "the answer", result.Text, answer)
		if result.StopReason != "end_turn" || result.Usage.Input == 0 || result.Usage.Output == 0 {
			t.Errorf("want end_turn and counts of tokens, got %s", printed.stdout)
		}
	})

	t.Run("answers an ACP client", func(t *testing.T) {
		site := newSite(t)
		client := site.Start()
		client.Call("initialize", map[string]any{"protocolVersion": 1})
		session := client.Call("session/new", map[string]any{"cwd": site.Work, "mcpServers": []any{}})
		client.Call("session/prompt", map[string]any{
			"sessionId": session.Result["sessionId"],
			"prompt":    []map[string]string{{"type": "text", "text": question}},
		})

		var seen traffic
		received, err := json.Marshal(client.Received)
		check(t, err)
		check(t, json.Unmarshal(received, &seen))
		seen.wantEndOfTurn(t)
		wantIn(t, "the answer", seen.text("agent_message_chunk"), answer)
	})

	t.Run("goes on after a prompt that cannot fit", func(t *testing.T) {
		site := newSite(t)
		printed := run(t, site, testkit.Binary(t), "--tools", "", "-p", strings.Repeat("Mild weather, calm sea. ", contextWindow/3)).mustExit(t, 1)
		wantIn(t, "the error", printed.stderr, "a larger context window")
		wantIn(t, "the next turn", ask(t, site, "-c", question), `"type":"compacted"`)
	})

	t.Run("outgrows its window", func(t *testing.T) {
		site := newSite(t)
		events := []string{ask(t, site, "--tools", "", "Say hello.")} // which leaves room for a history, and is quicker
		for turn := range 5 {                                         // about 400 tokens each, on top of acpd's own 450
			events = append(events, ask(t, site, "-c", strings.Repeat(fmt.Sprintf("On day %d the weather was mild and the sea was calm. ", turn), 28)+"Say hello."))
		}
		wantIn(t, "the events", strings.Join(events, ""), `"type":"compacted"`)
		wantIn(t, "the events", strings.Join(events, ""), `"for":"summary"`)
	})
}

// ask runs a turn that must end without an error, and returns its events.
func ask(t *testing.T, site *testkit.Site, args ...string) string {
	t.Helper()
	printed := run(t, site, testkit.Binary(t), append([]string{"--output-format", "stream-json", "-p"}, args...)...)
	if printed.exitCode != 3 { // a tiny model may ramble on to its output limit
		printed.mustExit(t, 0)
	}
	wantIn(t, "the events", printed.stdout, `"stream":"text"`)
	return printed.stdout
}

// startLlamaServer returns the base URL of a server that has loaded its model.
// It skips even in strict mode, because no package registry holds a model.
func startLlamaServer(t *testing.T) string {
	t.Helper()
	model := os.Getenv("ACPD_TEST_GGUF")
	program, err := exec.LookPath("llama-server")
	if model == "" || err != nil {
		t.Skip("this needs llama-server on PATH and a model file in ACPD_TEST_GGUF")
	}

	cmd := exec.Command(program, "--model", model, "--host", "127.0.0.1", "--port", "0", "--offline", "--jinja",
		"--ctx-size", fmt.Sprint(contextWindow), "--parallel", "1", "--temp", "0",
		"--threads", "1", // several would spin on each other while other tests hold the cores
		"--reverse-prompt", "\n", // a tiny model rambles after its first line
	)
	cmd.Env = testkit.NewSite(t, nil).Env
	log, err := cmd.StdoutPipe()
	check(t, err)
	cmd.Stderr = cmd.Stdout
	check(t, cmd.Start())

	var transcript strings.Builder
	listening := make(chan string, 1)
	go watchLog(io.TeeReader(log, &transcript), listening)
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		for range listening { // until the log has been read to its end
		}
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("llama-server's log:\n%s", &transcript)
		}
	})

	select {
	case url, ok := <-listening:
		if ok {
			return url + "/v1"
		}
	case <-time.After(patience):
	}
	t.Fatal("llama-server never said that it was listening")
	return ""
}

// watchLog sends the address that the server announces, and closes the channel when the log ends.
func watchLog(log io.Reader, listening chan<- string) {
	defer close(listening)
	announcement := regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := announcement.FindStringSubmatch(lines.Text()); match != nil {
			listening <- match[1]
			break
		}
	}
	_, _ = io.Copy(io.Discard, log)
}
