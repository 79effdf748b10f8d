package setup

import (
	"slices"

	"acpd/internal/config"
	"acpd/internal/rule"
)

// Loader reads setups. It looks at the disk every time, so a saved change holds at once
// in every process, but parses only what has changed. It is safe for concurrent use.
type Loader struct {
	// Home is acpd's.
	Home string
	// Managed is where the organisation's settings are. They are read even if other agents' files are not.
	Managed ManagedDirs
	// Rules hold besides those in files.
	Rules rule.Set
	// TrustAll takes every project as trusted.
	TrustAll bool
	// Own returns the user's settings, and Grants what they have answered about a directory.
	Own    func() (*config.Config, error)
	Grants func(dir string) config.Grants
	// Reserved returns the names of the built-in slash commands.
	Reserved func() []string
	// ListTools returns the names of the built-in tools.
	ListTools func() []string

	files files
}

// Answers returns where trust in a directory is kept, and what is disabled there. That covers its whole repository.
func (l *Loader) Answers(dir string) config.Grants { return l.Grants(config.Roots(dir)[0]) }

// Overlay loads the model and the connections of a directory's trusted files, whatever else is broken.
func (l *Loader) Overlay(dir string) (config.Overlay, error) {
	own, err := l.Own()
	if err != nil {
		return config.Overlay{}, err
	}
	roots := config.Roots(dir)
	answers, err := l.Grants(roots[0]).Answers(l.TrustAll)
	if err != nil {
		return config.Overlay{}, err
	}
	project, err := own.Project(roots, l.Grants(dir), answers)
	if err != nil {
		return config.Overlay{}, err
	}
	return project.Overlay, nil
}

// Trusted returns what a directory's own config.toml files ask for and get.
func (l *Loader) Trusted(dir string) []config.Request {
	s, err := l.begin(dir)
	if err != nil {
		return nil // which the library lists
	}
	distrusted, err := s.own.Project(s.roots, l.Grants(dir), config.Answers{})
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(distrusted.Untrusted, func(r config.Request) bool { return !s.answers.Grant(r, new([]config.Request)) })
}

// Policy loads that of a directory, whose links must have been followed.
func (l *Loader) Policy(dir string) (*Policy, error) {
	s, err := l.begin(dir)
	if err != nil {
		return nil, err
	}
	if s.readPolicy(); s.broken != nil {
		return nil, s.broken
	}
	return &s.policy, nil
}

// Library loads that of a directory, whose links must have been followed.
func (l *Loader) Library(dir string) *Library {
	s, err := l.begin(dir)
	if err != nil {
		return &Library{Broken: err, Items: []Item{{Kind: KindSettings, Name: "config.toml", Path: config.File(l.Home), Scope: User, Skipped: err.Error()}}}
	}
	s.readPolicy()
	if s.library.Broken = s.broken; s.broken == nil {
		s.library.Policy = new(s.policy)
	}
	s.readRules()
	s.readSkills()
	s.readAgents()
	s.readServers()
	s.library.Untrusted = slices.Concat(s.policy.Untrusted, s.library.Untrusted)
	slices.SortStableFunc(s.library.Items, func(a, b Item) int { return slices.Index(Kinds(), a.Kind) - slices.Index(Kinds(), b.Kind) })
	return &s.library
}
