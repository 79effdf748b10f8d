package kernel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"acpd/internal/transcript"
	"acpd/persist"
)

// Format is a form in which a session is exported.
type Format string

// The formats. Only JSONL can be imported.
const (
	JSONL     Format = "jsonl"
	Markdown  Format = "markdown"
	PlainText Format = "text"
)

// ChooseFormat returns the format with a name. Without one, it goes by a file's extension, and else is JSONL.
func ChooseFormat(name, path string) (Format, error) {
	byName := map[string]Format{"jsonl": JSONL, "markdown": Markdown, "md": Markdown, "text": PlainText, "txt": PlainText}
	if format, ok := byName[strings.ToLower(name)]; ok {
		return format, nil
	} else if name != "" {
		return "", invalid("there is no format %.40q; choose from jsonl, markdown, text", name)
	} else if format, ok := byName[strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))]; ok {
		return format, nil
	}
	return JSONL, nil
}

// Export writes any stored session, whoever has it open. The warning says if it is damaged.
func (s *Service) Export(ctx context.Context, id string, format Format, w io.Writer) (warning string, err error) {
	records := func(yield func(persist.Record, error) bool) {
		for r, err := range s.sessions.store.Read(id) {
			if warning = persist.Recovery(r.Event); !yield(r, errors.Join(err, context.Cause(ctx))) {
				return
			}
		}
	}
	switch format {
	case Markdown:
		return "", transcript.Render(w, transcript.Markdown, persist.Events(records))
	case PlainText:
		return "", transcript.Render(w, transcript.Plain, persist.Events(records))
	}
	err = transcript.Write(w, records)
	return warning, err
}

// ExportFile is [Service.Export] to a file that only the user can read, and that appears whole or not at all.
func (s *Service) ExportFile(ctx context.Context, id string, format Format, path string, overwrite bool) (warning string, err error) {
	taken := invalid("%s exists already; name another file, or add --force to replace it", path)
	switch info, err := os.Lstat(path); {
	case !filepath.IsAbs(path):
		return "", invalid("the file must be an absolute path, not %q", path)
	case err == nil && !info.Mode().IsRegular():
		return "", invalid("%s is not a plain file; name a file to create", path)
	case err == nil && !overwrite:
		return "", taken
	}
	if err := checkDir("the directory", filepath.Dir(path)); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".acpd-export-*")
	if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer os.Remove(draft.Name())
	warning, err = s.Export(ctx, id, format, draft)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return "", fmt.Errorf("nothing was exported: %w", err)
	}
	// A link never replaces a file that has come meanwhile, but not every file system has links.
	if !overwrite {
		if err := os.Link(draft.Name(), path); err == nil {
			return warning, nil
		} else if errors.Is(err, fs.ErrExist) {
			return "", taken
		}
	}
	return warning, os.Rename(draft.Name(), path)
}
