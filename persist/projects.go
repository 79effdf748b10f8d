package persist

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Project is a directory and the sessions in it.
type Project struct {
	// ID follows from Dir, so a project has it before it is added.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Dir is where the directory's symbolic links led.
	Dir    string `json:"dir"`
	Pinned bool   `json:"pinned"`
	// Sessions counts those that are listed, and Updated is when the latest was used.
	Sessions int       `json:"sessions"`
	Updated  time.Time `json:"updated,omitzero"`
}

// projectRecord is what is stored of a project. The rest follows from the sessions.
type projectRecord struct {
	Dir    string `json:"dir"`
	Name   string `json:"name"`
	Pinned bool   `json:"pinned,omitempty"`
}

// ProjectAt returns the project of a resolved directory, as it is without a record or a session.
func ProjectAt(dir string) Project {
	return Project{ID: Hash([]byte(dir))[:12], Name: filepath.Base(dir), Dir: dir}
}

// Projects returns each directory that has a record or a session: the pinned first, then the latest.
func (s *Store) Projects() ([]Project, error) {
	byDir, err := s.catalogue.projects(s)
	if err != nil {
		return nil, err
	}
	files, err := names(s.projectsDir())
	if err != nil {
		return nil, err
	}
	for _, name := range files {
		if filepath.Ext(name) != ".json" {
			continue
		}
		record, err := readProject(filepath.Join(s.projectsDir(), name))
		if err != nil { // one bad record must not hide the others
			s.catalogue.log.Warn().Err(err).Msg("cannot read a project; add it again, or delete the file")
		} else if record.Dir != "" {
			p := cmp.Or(byDir[record.Dir], ProjectAt(record.Dir))
			p.Name, p.Pinned = cmp.Or(record.Name, p.Name), record.Pinned
			byDir[p.Dir] = p
		}
	}
	return slices.SortedFunc(maps.Values(byDir), func(a, b Project) int {
		if a.Pinned != b.Pinned {
			return map[bool]int{true: -1, false: 1}[a.Pinned]
		}
		return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.Dir, b.Dir))
	}), nil
}

// SaveProject gives a resolved directory a record. A nil name or pinned stays as it is.
func (s *Store) SaveProject(dir string, name *string, pinned *bool) error {
	return s.withProjects(func() error {
		record, _ := readProject(s.projectFile(dir)) // one that cannot be read is replaced
		record = projectRecord{dir, *cmp.Or(name, &record.Name), *cmp.Or(pinned, &record.Pinned)}
		data, err := json.Marshal(record)
		if err != nil {
			return err
		}
		return writeWhole(s.projectFile(dir), append(data, '\n'))
	})
}

// ForgetProject removes a directory's record, if it has one.
func (s *Store) ForgetProject(dir string) error {
	return s.withProjects(func() error { return os.RemoveAll(s.projectFile(dir)) })
}

// SessionsIn names every session of a resolved directory, also those that no list shows.
func (s *Store) SessionsIn(dir string) ([]string, error) {
	dirs := map[string]string{}
	err := s.catalogue.exclusively(func() error {
		return s.catalogue.read(func(ix index) error {
			return ix.eachDir(func(dir string, id []byte) error { dirs[string(id)] = dir; return nil })
		})
	})
	if err != nil {
		return nil, err
	}
	ids, err := s.ids()
	return slices.DeleteFunc(ids, func(id string) bool {
		if known, ok := dirs[id]; ok {
			return known != dir
		}
		summary, _ := s.peek(id) // as far as it can be read
		return summary.RealDir != dir
	}), err
}

func (s *Store) projectsDir() string { return filepath.Join(s.Dir(), "projects") }

func (s *Store) projectFile(dir string) string {
	return filepath.Join(s.projectsDir(), ProjectAt(dir).ID+".json")
}

// withProjects keeps other processes from changing records meanwhile.
func (s *Store) withProjects(work func() error) error {
	if err := os.MkdirAll(s.projectsDir(), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), busyLimit)
	defer cancel()
	lock := flock.New(filepath.Join(s.projectsDir(), "lock"))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return errors.Join(work(), lock.Unlock())
}

// readProject returns the zero record if there is none.
func readProject(path string) (record projectRecord, _ error) {
	data, err := readIfAny(path)
	if data == nil {
		return record, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &record); err != nil {
		return projectRecord{}, fmt.Errorf("%s: %w", path, err)
	}
	return record, nil
}

// projects returns those that have sessions, by directory.
func (c *catalogue) projects(truth *Store) (byDir map[string]Project, err error) {
	count := func(dir string, updated time.Time) {
		p, ok := byDir[dir]
		if !ok {
			p = ProjectAt(dir)
		}
		if p.Sessions++; updated.After(p.Updated) {
			p.Updated = updated
		}
		byDir[dir] = p
	}
	c.catchUp()
	err = c.exclusively(func() error {
		byDir = map[string]Project{}
		unwritten, err := c.reconcile(truth)
		if err != nil {
			return err
		}
		err = c.read(func(ix index) error {
			return ix.eachDir(func(dir string, id []byte) (err error) {
				var latest Summary
				if byDir[dir].Sessions == 0 {
					latest, err = ix.get(id)
				}
				delete(unwritten, string(id))
				count(dir, latest.Updated)
				return err
			})
		})
		for _, s := range unwritten {
			count(s.RealDir, s.Updated)
		}
		return err
	})
	return byDir, err
}
