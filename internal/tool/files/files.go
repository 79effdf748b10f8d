// Package files gives a model read_file, write_file, and two ways to change a
// part of a file: edit_file and apply_patch.
//
// It owns what a model is shown and told: numbered pages, where an old_string
// or a hunk matches, why it does not, and which files the model knows well enough
// to overwrite. Bytes, encodings, the disk and the editor belong to [textfile].
//
// A call that changes a file is worked out twice, for the preview and again
// when it runs, because the user may edit the file while being asked.
package files

import (
	"context"
	"errors"
	"strings"

	"acpd/event"
	"acpd/internal/tool/files/textfile"
	"acpd/toolbridge"
)

// Tools returns the tools for one session, whose memory of files they share.
// A model needs only one of edit_file and apply_patch.
// If history is nil, only files that were opened before are checked for a stale buffer.
// stateDir is [textfile.Store.StateDir].
func Tools(stateDir string, history textfile.HistoryFunc) []toolbridge.Tool {
	s := &session{store: textfile.Store{StateDir: stateDir, History: history}, seen: seen{files: map[string]knowledge{}}}
	return []toolbridge.Tool{
		toolbridge.New("read_file", readDescription, s.planRead),
		toolbridge.New("write_file", writeDescription, s.planWrite),
		toolbridge.New("edit_file", editDescription, s.planEdit),
		toolbridge.New("apply_patch", patchDescription, s.planPatch),
	}
}

type session struct {
	store textfile.Store
	seen  seen
}

func resolve(ws toolbridge.Workspace, path string) (string, error) {
	if strings.TrimSpace(path) == "" {
		return "", errors.New("file_path is empty; give the path of a file")
	}
	return ws.Abs(path), nil
}

const reformattedNote = "The editor changed the text as it saved, probably to format it. Read the file before you change it again."

// proposal is a change, and what to tell the model once it is made.
type proposal struct {
	textfile.Change
	report string
	// authored says that the model wrote all of the new text.
	authored bool
}

// changeAction plans a call that makes the change that propose works out.
func (s *session) changeAction(ws toolbridge.Workspace, verb, path string, propose func(textfile.File) (proposal, error)) toolbridge.Action {
	prepare := func(ctx context.Context) (proposal, error) {
		file, err := s.store.Open(ctx, ws, path)
		if err != nil {
			return proposal{}, err
		}
		p, err := propose(file)
		if err == nil {
			err = checkContent(p.Change)
		}
		return p, withNote(err, file)
	}
	return toolbridge.Action{
		Title: verb + " " + ws.Rel(path), Kind: event.KindEdit, Locations: []event.Location{{Path: path}},
		Access: []toolbridge.Access{{Verb: toolbridge.Write, Target: path}},
		Preview: func(ctx context.Context) ([]event.Diff, error) {
			p, err := prepare(ctx)
			if err != nil {
				return nil, err
			}
			return p.Diffs(), nil
		},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			return s.runLocked(ctx, []string{path}, func() (event.Result, error) {
				p, err := prepare(ctx)
				if err == nil {
					err = p.Before.CheckUnchanged()
				}
				if err != nil {
					return event.Result{}, err
				}
				return s.apply(ctx, p, ws.Caller)
			})
		},
	}
}

// runLocked runs change while no other session can change paths. It runs
// change again, on the new text, if another program has written a file in the meantime.
func (s *session) runLocked(ctx context.Context, paths []string, change func() (event.Result, error)) (result event.Result, err error) {
	const maxAttempts = 5
	unlock, err := s.store.Lock(ctx, paths...)
	if err != nil {
		return result, err
	}
	defer unlock()
	for range maxAttempts {
		if result, err = change(); !errors.Is(err, textfile.ErrChangedOnDisk) {
			break
		}
	}
	return result, err
}

func (s *session) apply(ctx context.Context, p proposal, caller toolbridge.Caller) (result event.Result, err error) {
	saved := p.Change
	if !p.Empty() {
		if saved, err = s.store.Save(ctx, p.Change); err != nil {
			return event.Result{}, err
		}
	}
	var reformatted string
	switch {
	case saved.Reformatted:
		reformatted = reformattedNote
	case p.authored || s.seen.check(saved.Before, caller) == nil:
		s.seen.recordAll(saved.After)
	}
	result = textResult(p.report, reformatted, saved.After.Note)
	result.Diffs, result.Locations = saved.Diffs(), saved.Locations()
	return result, nil
}

// withNote adds what the model must know of the editor to an error about the file.
func withNote(err error, file textfile.File) error {
	if err != nil && file.Note != "" {
		return errors.Join(err, errors.New(file.Note))
	}
	return err
}

// textResult joins the paragraphs that are not empty.
func textResult(paragraphs ...string) event.Result {
	var kept []string
	for _, paragraph := range paragraphs {
		if paragraph != "" {
			kept = append(kept, paragraph)
		}
	}
	return event.Result{Content: []event.Content{event.Text(strings.Join(kept, "\n\n"))}}
}
