package canvas

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"acpd/event"
	"acpd/internal/artifact"
	"acpd/internal/extension/spending"
	"acpd/internal/record"
	"acpd/internal/tool/files/textfile"
	"acpd/sampler"
)

// Host is what the kernel supplies.
type Host struct {
	// Route finds the way to a model that makes some kind of output, or to the default one if model is empty.
	Route func(ctx context.Context, output Kind, model string) (sampler.Route, error)
	// SpendingLimit returns what each canvas may spend on generations.
	SpendingLimit func() (spending.Limit, error)
	// Artifact opens that of any session or canvas.
	Artifact func(id string) (io.ReadCloser, error)
}

// Manager is safe for concurrent use, also beside those of other processes.
type Manager struct {
	host    Host
	records record.Folder[Canvas]
	work    *record.Work
}

type entry = record.Entry[Canvas]

// New touches no file.
func New(ctx context.Context, home string, host Host) *Manager {
	return &Manager{host: host, records: record.Folder[Canvas]{Dir: filepath.Join(home, "canvases")}, work: record.NewWork(ctx)}
}

// Close interrupts the generations of this process, and waits for them.
func (m *Manager) Close() { m.work.Close() }

// Create makes an empty canvas in a resolved directory.
func (m *Manager) Create(dir, title string) (Canvas, error) {
	c := Canvas{ID: event.NewID(), Dir: dir, Revision: 1, Updated: time.Now(), Nodes: []Node{}, Edges: []Edge{}}
	if err := c.rename(title); err != nil {
		return c, refuse("%v", err)
	}
	return c, m.records.Create(c.ID, c)
}

// List returns those of a resolved directory, or all, latest first. One that cannot be read is among all.
func (m *Manager) List(dir string) ([]Summary, error) {
	ids, err := m.records.Names()
	all := []Summary{}
	for _, id := range ids {
		if c, problem := m.Get(id); problem != nil && dir == "" {
			all = append(all, Summary{ID: id, Problem: problem.Error()})
		} else if problem == nil && (dir == "" || c.Dir == dir) {
			all = append(all, c.Summary)
		}
	}
	slices.SortFunc(all, func(a, b Summary) int { return b.Updated.Compare(a.Updated) })
	return all, err
}

// Get returns one canvas.
func (m *Manager) Get(id string) (c Canvas, err error) {
	err = m.with(id, func(e *entry) error { c = e.Value; return nil })
	return c, err
}

// Edit makes all the changes or none. It fails with [*Stale] unless revision is the present one.
func (m *Manager) Edit(id string, revision int, edits []Edit) (Canvas, error) {
	if len(edits) == 0 || len(edits) > maxEdits {
		return Canvas{}, refuse("give between 1 and %d edits", maxEdits)
	}
	edits = slices.Clone(edits)
	var drafts []artifact.Draft
	for i, e := range edits { // before the lock, as a video takes a while
		if e.Data == nil && e.Artifact == "" && e.path == "" {
			continue
		}
		draft, err := m.draftFile(id, e)
		defer draft.Discard()
		if err != nil {
			return Canvas{}, err
		}
		drafts, edits[i].Artifact, edits[i].mime = append(drafts, draft), draft.ID, draft.MIME
	}
	return m.change(id, func(e *entry) error {
		if e.Value.Revision != revision {
			return &Stale{e.Value.Revision}
		}
		err := e.Value.apply(edits)
		for i := 0; i < len(drafts) && err == nil; i++ {
			err = drafts[i].Keep()
		}
		return err
	})
}

func (m *Manager) draftFile(id string, e Edit) (draft artifact.Draft, err error) {
	if _, err := m.Get(id); err != nil {
		return draft, err
	}
	content := io.NopCloser(bytes.NewReader(e.Data))
	if e.path != "" {
		content, _, err = textfile.OpenRegular(e.path, e.path)
	} else if e.Data == nil {
		content, err = m.host.Artifact(e.Artifact)
	}
	if err != nil {
		return draft, err
	}
	defer content.Close()
	if draft, err = artifact.Write(m.folder(id).Dir, content); err == nil && kindOf(draft.MIME) == "" {
		err = refuse("a canvas takes PNG, JPEG, GIF, WebP, MP4 and WebM, and this file is none of them")
	}
	return draft, err
}

// Delete also stops its generations, and removes its artifacts.
func (m *Manager) Delete(id string) error { return named(id, m.records.Remove(id)) }

// Folders yields those that hold the artifacts of one canvas, or of all.
func (m *Manager) Folders(id string) iter.Seq[artifact.Folder] {
	return func(yield func(artifact.Folder) bool) {
		ids, _ := m.records.Names()
		for _, each := range ids {
			if cmp.Or(id, each) == each && !yield(m.folder(each)) {
				return
			}
		}
	}
}

func (m *Manager) folder(id string) artifact.Folder {
	return artifact.Folder{Dir: filepath.Join(m.records.Dir, id, "artifacts"), Canvas: id}
}

func (m *Manager) change(id string, change func(*entry) error) (c Canvas, err error) {
	err = m.with(id, func(e *entry) error {
		if err := change(e); err != nil {
			return err
		}
		err := revise(e)
		c = e.Value
		return err
	})
	return c, err
}

func revise(e *entry) error {
	e.Value.Revision, e.Value.Updated = e.Value.Revision+1, time.Now()
	return e.Save()
}

// with shows work a canvas in which each generation whose process has died is over.
func (m *Manager) with(id string, work func(*entry) error) error {
	return named(id, m.records.With(id, func(e *entry) error {
		e.Value.ID = id // in case its folder has been copied
		for _, n := range e.Value.Nodes {
			if n.running() && e.Abandoned(n.Attempt.ID) {
				n.Attempt.State, n.Attempt.Error = Interrupted, cutOff
				_ = revise(e) // on a full disk it can still be read
			}
		}
		return work(e)
	}))
}

func named(id string, err error) error {
	if errors.Is(err, record.ErrNotFound) {
		return refuse("there is no canvas %.64q", id)
	}
	return err
}
