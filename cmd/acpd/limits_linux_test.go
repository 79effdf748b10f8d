package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/gif"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acpd/internal/testkit"
)

// memoryCap is in MiB. The kernel gives acpd no more, and the Go runtime dies if it needs more.
const memoryCap = 384

// capped keeps threads few and their stacks small, as those count too.
func capped(site *testkit.Site) *exec.Cmd {
	cmd := site.Command()
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprintf(`ulimit -S -s 1024 && ulimit -S -d %d && exec "$@"`, memoryCap<<10), "sh"}, cmd.Args...)
	return cmd
}

// cappedSession is one in which every call is allowed.
type cappedSession struct {
	editor
	*testing.T
	site  *testkit.Site
	model *testkit.Model
}

// past runs a test in a process of its own, and then checks that the session still works.
func past(t *testing.T, limit string, test func(cappedSession)) {
	t.Run(limit, func(t *testing.T) {
		t.Parallel()
		model := testkit.NewModel(t, "")
		site := testkit.NewSite(t, model)
		// This dialect sends arguments back as JSON, and not as a string.
		site.WriteFile(filepath.Join(site.Data, "config.toml"), fmt.Sprintf(
			"[connections.openai]\ndialect = 'messages'\n[mcp_servers.s]\ncommand = 'sh'\nargs = ['-c', 'ulimit -d `ulimit -H -d`; exec mcp-server unruly']\nenabled = %v\n", strings.Contains(limit, "MCP")))
		site.Env = append(site.Env, "OPENAI_API_KEY=key", "GOMAXPROCS=2")
		cmd := capped(site)
		cmd.Stderr = t.Output()
		s := cappedSession{openIn(testkit.Serve(t, func(ctx context.Context, in io.Reader, out io.Writer) error { return runOn(ctx, cmd, in, out) }), site.Work), t, site, model}
		s.Call("session/set_mode", params{"sessionId": s.id, "modeId": "bypassPermissions"})

		test(s)

		model.Script("text Still here.")
		s.wants(s.say("And now?"), "Still here.<nil>")
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		t.Logf("%s", regexp.MustCompile(`VmHWM.*`).Find(status))
	})
}

// runOn returns when the command exits, even if its input has not ended.
func runOn(ctx context.Context, cmd *exec.Cmd, in io.Reader, out io.Writer) error {
	cmd.Stdout = out
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	} else if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	go func() { // which ends as the test kit closes the input
		_, _ = io.Copy(stdin, in)
		stdin.Close()
	}()
	return cmd.Wait()
}

func (s cappedSession) wants(got string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			s.Errorf("%.600q lacks %q", got, part)
		}
	}
}

// refuses sends a prompt whose blocks are given as JSON.
func (s cappedSession) refuses(blocks, want string) {
	s.Helper()
	id := fmt.Sprint(len(s.Received))
	s.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":"session/prompt","params":{"sessionId":%q,"prompt":[%s]}}`, id, s.id, blocks))
	s.wants(fmt.Sprint(s.Response(id).Error), want)
}

// use has the model call a tool, and returns what it is told.
func (s cappedSession) use(tool, arguments string) string {
	s.Helper()
	s.model.Script("call " + tool + " " + arguments + "\n\ntext Done.")
	s.wants(s.say("Go."), "Done.<nil>")
	requests := s.model.Requests()
	result := requests[len(requests)-1].Last()
	if len(result) > 64<<10 {
		s.Errorf("the model is told %d bytes", len(result))
	}
	return result
}

// extend gives a file a size that takes no room on the disk.
func (s cappedSession) extend(name, beginning string, size int64) {
	s.site.WriteFile(name, beginning)
	if err := os.Truncate(s.site.Path(name), size); err != nil {
		s.Fatal(err)
	}
}

func nested(depth int) string       { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
func listOf(n int, v string) string { return strings.Repeat(v+",", n-1) + v }

// claiming returns a GIF that says it has so many pixels a side.
func claiming(side uint16) []byte {
	var data bytes.Buffer
	_ = gif.Encode(&data, image.NewGray(image.Rect(0, 0, 1, 1)), nil)
	binary.LittleEndian.PutUint16(data.Bytes()[6:], side)
	binary.LittleEndian.PutUint16(data.Bytes()[8:], side)
	return data.Bytes()
}

func imageBlock(data []byte) string {
	block, _ := json.Marshal(params{"type": "image", "mimeType": "image/gif", "data": data})
	return string(block)
}

func TestLimits(t *testing.T) {
	if testkit.Racing() {
		t.Skip("the race detector needs more memory than the cap")
	}
	past(t, "the size of a message", func(s cappedSession) {
		s.refuses(`{"type":"text","text":"`+strings.Repeat("x", 64<<20)+`"}`, "over the limit of 64 MiB")
	})
	past(t, "the shape of a message", func(s cappedSession) {
		s.refuses(nested(5000), "at most 1000 deep")
		s.refuses(listOf(3_000_000, "null"), "at most 1000000 values")
		s.refuses(listOf(10_001, `{"type":"text","text":"a"}`), "limit of 10000")
	})
	past(t, "images in a prompt", func(s cappedSession) {
		s.refuses(imageBlock(append(claiming(1), make([]byte, 20<<20)...)), "over the limit of 20 MiB")
		s.refuses(imageBlock(claiming(60_000)), "60000×60000 pixels is over the limit")
		s.refuses(listOf(101, imageBlock(claiming(1))), "101 images")
	})
	past(t, "the queue", func(s cappedSession) {
		s.model.Script("hang")
		var open []string
		for range 256 {
			open = append(open, s.Request("session/prompt", s.request("Wait.")))
		}
		s.wants(s.say("One more."), "256 prompts are waiting already")
		s.model.Await(1)
		s.Notify("session/cancel", params{"sessionId": s.id})
		for _, id := range open {
			s.wants(fmt.Sprint(s.Response(id).Result), "cancelled")
		}
	})
	past(t, "files", func(s cappedSession) {
		s.extend("huge.txt", strings.Repeat("A line.\n", 100_000), memoryCap<<20)
		s.wants(s.use("read_file", `{"file_path":"huge.txt"}`), "A line.", "offset")
		s.wants(s.use("edit_file", `{"file_path":"huge.txt","old_string":"A","new_string":"B"}`), "over the limit of 32 MiB")
	})
	past(t, "images in files", func(s cappedSession) {
		s.extend("heavy.gif", string(claiming(1)), 8<<30)
		s.wants(s.use("read_file", `{"file_path":"heavy.gif"}`), "too large an image")
		s.site.WriteFile("wide.gif", string(claiming(60_000)))
		s.wants(s.use("read_file", `{"file_path":"wide.gif"}`), "too large an image")
		var page strings.Builder
		_ = png.Encode(&page, image.NewGray(image.Rect(0, 0, 100, 16_000)))
		s.site.WriteFile("page.png", page.String())
		s.wants(s.use("read_file", `{"file_path":"page.png"}`), "100×16000, shown at 13×2000")
	})
	past(t, "a command's output", func(s cappedSession) {
		command := fmt.Sprintf(`echo first; head -c %dM /dev/zero | tr '\\0' x; echo last`, memoryCap)
		s.wants(s.use("shell", `{"command":"`+command+`"}`), "first\nxxx", "left out", "xxxlast")
	})
	past(t, "an MCP server's message", func(s cappedSession) {
		s.wants(s.use("mcp__s__flood", "{}"), "a message of over 32 MiB")
	})
	past(t, "the shape of an MCP server's message", func(s cappedSession) {
		s.wants(s.use("mcp__s__flood", `{"depth":5000}`), "at most 1000 deep")
	})
	url := serveHTTP(t, streamable("unruly"))
	past(t, "the same over HTTP", func(s cappedSession) {
		server := params{"type": "http", "name": "h", "url": url, "headers": []any{}}
		s.id = s.Call("session/new", params{"cwd": s.site.Work, "mcpServers": []params{server}}).Result["sessionId"]
		s.Call("session/set_mode", params{"sessionId": s.id, "modeId": "bypassPermissions"})
		s.wants(s.use("mcp__h__flood", `{"depth":5000}`), "at most 1000 deep")
		s.wants(s.use("mcp__h__flood", "{}"), "a message of over 32 MiB")
	})
	past(t, "a reply", func(s cappedSession) {
		s.model.Script("text " + strings.Repeat(strings.Repeat("x", 1<<20)+" ", 9))
		s.wants(s.say("Go.")[7<<20:], "the reply is larger than 8 MiB")
		s.model.Script(`data {"type":"message_start","message":{"content":[` + listOf(3_000_000, "{}") + `]}}`)
		s.wants(s.say("Go."), "at most 1000000 values")
	})
	past(t, "the depth of arguments", func(s cappedSession) {
		s.wants(s.use("read_file", `{"file_path":`+nested(9998)+`}`), "at most 100 deep")
		if slices.ContainsFunc(s.Received, func(m testkit.Message) bool { return m.Update()["rawInput"] != nil }) {
			s.Errorf("the editor is sent them")
		}
	})
	const start = `{"v":1,"seq":1,"time":"2026-12-25T12:00:00Z","type":"session_started","data":{"id":"a","dir":"/w","real_dir":"/w"}}` + "\n"
	past(t, "the size of an import", func(s cappedSession) {
		s.extend("huge.jsonl", start, 8<<30)
		s.wants(s.say("/import huge.jsonl"), "at most 1024 MiB")
		s.extend("line.jsonl", start, 1<<30)
		s.wants(s.say("/import line.jsonl"), "line 2: a line may hold at most 128 MiB")
	})
	past(t, "the shape of an import", func(s cappedSession) {
		s.site.WriteFile("wide.jsonl", start+`{"v":1,"seq":2,"type":"queued","data":{"content":[`+listOf(5_000_000, "{}")+`]}}`)
		s.wants(s.say("/import wide.jsonl"), "line 2: JSON may hold at most 4000000 values")
	})
}
