package files

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"acpd/event"
	"acpd/internal/tool/files/textfile"
	"acpd/internal/words"
	"acpd/toolbridge"
)

//go:embed read.md
var readDescription string

type readArgs struct {
	FilePath string `json:"file_path" jsonschema_description:"Absolute, or relative to the working directory."`
	Offset   int    `json:"offset,omitempty" jsonschema:"minimum=0" jsonschema_description:"The first line to read, counting from 1."`
	Limit    int    `json:"limit,omitempty" jsonschema:"minimum=0" jsonschema_description:"The most lines to read."`
}

const legacyNote = "The file is not UTF-8. \uFFFD stands for bytes that cannot be shown, which an edit keeps."

func (s *session) planRead(ws toolbridge.Workspace, args readArgs) (toolbridge.Action, error) {
	path, err := resolve(ws, args.FilePath)
	if err != nil {
		return toolbridge.Action{}, err
	}
	want := window{first: max(args.Offset, 1), limit: args.Limit}
	return toolbridge.Action{
		Title:     "Read " + ws.Rel(path),
		Kind:      event.KindRead,
		Locations: []event.Location{{Path: path, Line: args.Offset}},
		Access:    []toolbridge.Access{{Verb: toolbridge.Read, Target: path}},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			return s.read(ctx, ws, path, want)
		},
	}, nil
}

// read looks at the disk to learn what kind of file it has.
func (s *session) read(ctx context.Context, ws toolbridge.Workspace, path string, want window) (event.Result, error) {
	name := ws.Rel(path)
	file, info, err := textfile.OpenRegular(path, name)
	if errors.Is(err, fs.ErrNotExist) {
		return s.readText(ctx, ws, path, want) // the editor may have it, unsaved
	}
	if err != nil {
		return event.Result{}, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()

	disk := bufio.NewReaderSize(file, chunkSize)
	head, err := disk.Peek(textfile.HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return event.Result{}, errors.Join(ctx.Err(), err)
	}
	// A command's output is worth reading even if it holds a stray NUL.
	output := ws.HoldsOutput(path)
	switch mime := http.DetectContentType(head); {
	case isImage(mime, head):
		return readImage(disk, name, mime)
	case !output && (textfile.IsBinary(head) || mime == "application/pdf"):
		return textResult(fmt.Sprintf("%s is a binary file (%s, %s). Use a shell command to examine it.",
			name, mime, words.Count(int(info.Size()), "byte"))), nil
	case !output && info.Size() <= textfile.MaxEditorSize:
		return s.readText(ctx, ws, path, want)
	}
	p, err := readPage(ctx, textfile.Decode(disk), name, want)
	if err != nil {
		return event.Result{}, errors.Join(ctx.Err(), err)
	}
	return textResult(p.text, p.advice), nil
}

// readText reads a file that is small enough for the editor to have a say.
func (s *session) readText(ctx context.Context, ws toolbridge.Workspace, path string, want window) (event.Result, error) {
	file, err := s.store.Open(ctx, ws, path)
	if err != nil {
		return event.Result{}, err
	}
	if !file.Exists {
		return event.Result{}, missingFile(ws, path)
	}
	p, err := readPage(ctx, strings.NewReader(file.Text), file.Name, want)
	if err != nil {
		return event.Result{}, err
	}
	s.seen.record(file, span{want.first, p.lastWhole, ws.Caller.Call})
	var legacy string
	if file.Legacy() {
		legacy = legacyNote
	}
	return textResult(p.text, p.advice, legacy, file.Note), nil
}
