package config

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"acpd/internal/rule"
)

const grantsHeader = "# What you have told acpd about one project; see /permissions. Comments are not kept.\n"

// Grants is the file that holds what the user has answered about one project. It
// lies in acpd's home, as one in the project could come with a clone.
type Grants struct {
	// Home is acpd's, and ID is the project's.
	Home, ID string
}

type grantsFile struct {
	// Trusted and Declined hold the digests of requests.
	Trusted     []string    `toml:"trusted,omitempty"`
	Declined    []string    `toml:"declined,omitempty"`
	Disabled    []string    `toml:"disabled,omitempty"`
	Permissions Permissions `toml:"permissions"`
}

// Path returns the file's, whether or not it exists.
func (g Grants) Path() string { return filepath.Join(g.Home, "projects", g.ID+".toml") }

func (g Grants) read() (f grantsFile, _ rule.Set, _ error) {
	data, err := readFile(g.Path())
	if err != nil {
		return f, nil, err
	}
	text := Text(data)
	if _, err := decode(g.Path(), text, &f); err != nil {
		return f, nil, err
	}
	rules, err := f.Permissions.rulesIn(g.Path(), text, "")
	for i := range rules {
		rules[i].Source = rule.ProjectAnswers
	}
	return f, rules, err
}

// Add remembers rules.
func (g Grants) Add(ctx context.Context, effect rule.Effect, texts ...string) error {
	return g.change(ctx, func(f *grantsFile) error {
		list := f.Permissions.list(effect)
		for _, text := range texts {
			r, err := rule.Parse(effect, text, "", "")
			if err != nil {
				return &Refusal{err.Error()}
			}
			*list = append(without(*list, r.Text), r.Text)
		}
		return nil
	})
}

// Remove forgets a rule, whatever its effect.
func (g Grants) Remove(ctx context.Context, text string) error {
	return g.change(ctx, func(f *grantsFile) error {
		p := &f.Permissions
		if !slices.Contains(slices.Concat(p.Allow, p.Ask, p.Deny), text) {
			return &Refusal{"that rule is not remembered for this project; one in a config.toml must be removed there"}
		}
		p.Allow, p.Ask, p.Deny = without(p.Allow, text), without(p.Ask, text), without(p.Deny, text)
		return nil
	})
}

// Forget removes all grants.
func (g Grants) Forget() error { return os.RemoveAll(g.Path()) }

func (g Grants) change(ctx context.Context, edit func(*grantsFile) error) error {
	unlock, err := lock(ctx, g.Home)
	if err != nil {
		return err
	}
	defer unlock()
	f, _, err := g.read()
	if err != nil {
		return err
	}
	if err := edit(&f); err != nil {
		return err
	}
	text, err := toml.Marshal(f)
	if err != nil {
		return errors.New("a rule holds text that cannot be saved")
	}
	return Save(g.Path(), append([]byte(grantsHeader), text...))
}

func without(list []string, item string) []string {
	return slices.DeleteFunc(list, func(other string) bool { return other == item })
}
