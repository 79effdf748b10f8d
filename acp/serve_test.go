package acp_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"acpd/acp"
	"acpd/kernel"
)

// The protocol is tested through the real binary, by the scripts in testdata/wire.

func Example() {
	ctx := context.Background()
	home, _ := os.MkdirTemp("", "acpd")
	defer os.RemoveAll(home)
	app, _ := kernel.Start(ctx, kernel.Options{Home: home})
	defer app.Close()

	var replies strings.Builder
	_ = acp.Serve(ctx, app.Service(), strings.NewReader(`
		{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}
		{"jsonrpc":"2.0","id":2,"method":"session/list"}
	`), &replies, acp.Options{Version: "1.0.0"})
	fmt.Println(strings.Split(replies.String(), "\n")[1])
	// Output: {"id":2,"result":{"sessions":[]},"jsonrpc":"2.0"}
}

func TestServeReturnsWhenAClientThatNeverReadsHangsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, err := kernel.Start(t.Context(), kernel.Options{Home: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		defer app.Close()
		unread, out := io.Pipe()
		defer unread.Close()
		// If Serve waited for the reader, synctest would report a deadlock.
		if err := acp.Serve(t.Context(), app.Service(), strings.NewReader(strings.Repeat("not JSON\n", 20_000)), out, acp.Options{}); err != nil {
			t.Error(err)
		}
	})
}
