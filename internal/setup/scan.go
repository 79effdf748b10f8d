package setup

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"acpd/internal/config"
	"acpd/internal/disk"
	"acpd/internal/rule"
)

// scan is one look at a directory's files.
type scan struct {
	*Loader
	own     *config.Config
	answers config.Answers
	dir     string
	// roots are the folders from the repository's top down to dir.
	roots  []string
	places []place
	// denied holds the rules about paths. They are costly to set up, and seldom needed.
	denied func() rule.Paths

	policy  Policy
	library Library
	// broken is the first fault in a file that may hold permissions or hooks.
	broken error

	choices
	plugins             []plugin
	managedServers      []managedServerList
	managedInstructions []Rule
	// listed holds the folders in which names were looked for.
	listed map[string]folder
	// visits counts what has been walked, against maxVisits.
	visits int
}

func (l *Loader) begin(dir string) (s *scan, err error) {
	s = &scan{Loader: l, dir: dir, roots: config.Roots(dir), listed: map[string]folder{}}
	if s.own, err = l.Own(); err != nil {
		return nil, err
	}
	if s.answers, err = l.Grants(s.roots[0]).Answers(l.TrustAll); err != nil {
		return nil, err
	}
	s.policy.Dir, s.policy.Root, s.library.Root = dir, s.roots[0], s.roots[0]
	s.denied = sync.OnceValue(func() rule.Paths {
		return s.policy.Rules.Paths([]string{dir}, func(path string) (string, error) { return path, nil })
	})
	s.findPlaces()
	return s, nil
}

func (s *scan) folder(path string) folder {
	if _, ok := s.listed[path]; !ok {
		s.listed[path] = s.files.folder(path)
	}
	return s.listed[path]
}

// fail keeps tools from running until a file is mended.
func (s *scan) fail(item Item, err error) {
	if s.broken == nil {
		s.broken = err
	}
	s.reject(item, err)
	last := &s.library.Items[len(s.library.Items)-1]
	last.Skipped, last.Faulty = last.Skipped+"; no tool can run until that is mended", false // which each call says
}

var (
	errUntrusted = errors.New(Untrusted)
	errDenied    = errors.New("a deny rule keeps it from being read")
)

// reach says why a file that a link or an import leads to may not be read, or returns nil. Otherwise
// a fresh clone could have any of the user's files sent to the model.
func (s *scan) reach(from Origin, path string, imported bool) error {
	if from.Scope != Project && !imported {
		return nil
	}
	target, err := filepath.EvalSymlinks(path)
	switch {
	case err != nil:
		return err
	case target == path && !imported:
		return nil
	case s.denied().Read(rule.Deny, path, target) != nil:
		return errDenied
	case from.Scope != Project || disk.Within(s.roots[0], target) && !strings.Contains(strings.ToLower(filepath.ToSlash(target[len(s.roots[0]):]))+"/", "/.git/"):
		return nil
	}
	r := config.Request{Path: from.Path}
	if r.Add("read "+target+" for the model", "read", target); !s.answers.Grant(r, &s.library.Untrusted) {
		return errUntrusted
	}
	return nil
}

// unread lists a file that could not be read, unless it is just not there.
func (s *scan) unread(item Item, err error) {
	if errors.Is(err, errUntrusted) || errors.Is(err, errDenied) {
		s.skip(item, err.Error())
	} else if !errors.Is(err, fs.ErrNotExist) {
		s.reject(item, err)
	}
}
