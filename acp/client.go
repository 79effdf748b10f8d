package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/sourcegraph/jsonrpc2"

	"acpd/kernel"
)

// client is this connection as the kernel sees it, with only what the editor offers.
func (f *feed) client() kernel.Client {
	client, offers := kernel.Client{Ask: f.ask, CommandsChanged: f.commandsChanged}, f.conn.offers.Load()
	if f.conn.shared() {
		return client // its editor may be on another machine, or gone in the middle of a write
	}
	client.Reopens = true
	if offers.overwritesUnsavedText() {
		return client
	}
	if offers.FS.ReadTextFile {
		client.Editor.ReadText = f.readText
	}
	if offers.FS.WriteTextFile {
		client.Editor.WriteText = f.writeText
	}
	return client
}

type fileParams struct {
	SessionID string  `json:"sessionId"`
	Path      string  `json:"path"`
	Content   *string `json:"content,omitempty"`
}

func (f *feed) readText(ctx context.Context, path string) (string, error) {
	var result struct {
		Content *string `json:"content"`
	}
	if err := f.conn.call(ctx, "fs/read_text_file", fileParams{f.id, path, nil}, &result); err != nil {
		return "", err
	}
	if result.Content == nil {
		return "", errors.New("the editor answered without the file's content")
	}
	return *result.Content, nil
}

func (f *feed) writeText(ctx context.Context, path, text string) error {
	f.do(ctx, func() {}) // the editor should know of the call before its buffer changes
	return f.conn.call(ctx, "fs/write_text_file", fileParams{f.id, path, &text}, nil)
}

// call sends a request to the client. If ctx ends first it withdraws the
// request and does not wait: VS Code never answers one after Stop.
func (c *connection) call(ctx context.Context, method string, params, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	id := c.calls.Add(1)
	defer c.stream.expect(id)()
	err := c.rpc.Call(ctx, method, params, result, jsonrpc2.PickID(jsonrpc2.ID{Num: id}))
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return editorError{refusal}
	}
	if _, malformed := errors.AsType[*json.UnmarshalTypeError](err); malformed {
		return errors.New("the editor's answer is malformed")
	}
	if err != nil && ctx.Err() != nil && !c.offers.Load().isLegacyZed() { // which logs the method as an error
		_ = c.rpc.Notify(ctx, "$/cancel_request", struct {
			RequestID uint64 `json:"requestId"`
		}{id})
	}
	return err
}

// editorError is an error response from the client.
type editorError struct{ response *jsonrpc2.Error }

func (e editorError) Error() string {
	return fmt.Sprintf("the editor answered %.300q", e.response.Message)
}

func (e editorError) Is(target error) bool {
	return target == fs.ErrNotExist && e.response.Code == codeNotFound
}
