package testkit

import (
	"os"
	"path/filepath"
)

// Type gives a file, named by its absolute path, an unsaved buffer.
func (c *Client) Type(path, text string) { c.buffers[path] = text }

// serveFiles answers an fs request as Zed does: a read sees the buffer, and a write saves it.
func (c *Client) serveFiles(m Message) {
	c.t.Helper()
	path := at[string](m.Params, "path")
	switch m.Method {
	case "fs/read_text_file":
		c.Respond(m.ID, c.readFile(path))
	case "fs/write_text_file":
		delete(c.buffers, path)
		check(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(c.t, os.WriteFile(path, []byte(at[string](m.Params, "content")), 0o644))
		c.Respond(m.ID, object{})
	}
}

func (c *Client) readFile(path string) (answer any) {
	if text, unsaved := c.buffers[path]; unsaved {
		return object{"content": text}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return &Error{Code: -32002, Message: "Resource not found"}
	}
	return object{"content": string(data)}
}
