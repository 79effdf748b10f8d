// Package connection owns the provider accounts: their keys, their HTTP clients,
// and what is known of their models. Its product is a [sampler.Route].
//
// A model's traits come from config.toml, else from the provider's server, else
// from the catalogue. A hosted server's list is cached on disk. Settings and stored keys are read again for every
// question, so other processes' changes count at once. What is slow to get (a
// client, a server's answers, a command's key) is kept for as long as the
// connection's settings stay the same.
package connection

import (
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"acpd/internal/config"
	"acpd/internal/guard"
	"acpd/internal/proc"
)

// Options configure a [Manager].
type Options struct {
	// Home holds config.toml, the stored keys and the cached model lists.
	Home string
	// Supervisor is the acpd binary, under which key commands run.
	Supervisor string
	// MaxCost is a spending limit that holds whatever config.toml says, or 0.
	MaxCost float64
}

// Manager is safe for concurrent use.
type Manager struct {
	options Options
	runner  *proc.Runner
	// isScratch disables the disk cache, and every request other than GET.
	isScratch bool
	// Dial, if set before first use, opens every connection in the network's place.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	root       context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	// discoveries counts the times that a server's list of models has changed.
	discoveries atomic.Uint64

	mu            sync.Mutex
	own, settings *config.Config // the last that loaded, and those under the overlay
	overlay       config.Overlay
	// overlaid holds the managers of projects, by their overlays' keys.
	overlaid map[string]*Manager
	secrets  map[string]bool
	links    []*link // never changed, only replaced
}

// Scratch returns a second manager for the same settings, which the caller must
// close. It shares no state with m, and neither reads nor writes the disk cache.
func (m *Manager) Scratch() *Manager {
	scratch := New(m.root, m.options)
	scratch.isScratch = true
	return scratch
}

// New returns a manager, and touches no file yet.
func New(ctx context.Context, options Options) *Manager {
	m := &Manager{options: options, runner: proc.NewRunner(options.Supervisor), secrets: map[string]bool{}, overlaid: map[string]*Manager{}}
	m.root, m.stop = context.WithCancel(ctx)
	m.own = &config.Config{Path: config.File(options.Home)}
	m.adopt(m.own)
	return m
}

// Under returns the manager for a project's own model and connections, which closes with m. If it has none, that is m.
func (m *Manager) Under(overlay config.Overlay) *Manager {
	key := overlay.Key()
	if key == "" {
		return m
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.overlaid[key] == nil {
		under := New(m.root, m.options)
		under.overlay, under.Dial, under.isScratch = overlay, m.Dial, m.isScratch
		m.overlaid[key] = under
		for _, name := range m.own.With(overlay).SecretVariables() {
			m.secrets[name] = true
		}
	}
	return m.overlaid[key]
}

// Close ends the work in the background, and the idle HTTP connections.
func (m *Manager) Close() {
	m.mu.Lock()
	m.stop()
	links, overlaid := m.links, maps.Clone(m.overlaid)
	m.mu.Unlock()
	for _, under := range overlaid {
		under.Close()
	}
	m.background.Wait()
	for _, l := range links {
		l.closeIdle()
	}
	m.runner.Close()
}

// Settings returns the settings as they are now.
func (m *Manager) Settings() (*config.Config, error) {
	settings, _, err := m.current()
	return settings, err
}

// adopt replaces the links of connections that have changed. Requests that are under way finish.
func (m *Manager) adopt(settings *config.Config) {
	for _, name := range settings.SecretVariables() {
		m.secrets[name] = true
	}
	var links []*link
	for _, c := range settings.Connections() {
		l := linkOf(m.links, c)
		if l == nil || !reflect.DeepEqual(l.Connection, c) {
			l = &link{Connection: c, manager: m, revision: sync.OnceValue(c.Revision), commandTurn: make(chan struct{}, 1)}
		}
		links = append(links, l)
	}
	for _, old := range m.links {
		if !slices.Contains(links, old) {
			old.closeIdle()
		}
	}
	m.settings, m.links = settings, links
}

// SecretVariables names the environment variables that commands must not see. It
// forgets none: a key is still a secret while the file is broken or half saved.
func (m *Manager) SecretVariables() []string {
	_, _ = m.Settings() // the next model request reports a broken file
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.secrets))
}

// current returns the settings as they are now, and a link for each of their connections.
func (m *Manager) current() (*config.Config, []*link, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	own, err := m.own.Reload()
	if err != nil {
		return nil, nil, err
	}
	if own != m.own {
		m.own = own
		m.adopt(own.With(m.overlay))
	}
	return m.settings, m.links, nil
}

// named returns the link of a connection.
func (m *Manager) named(name string) (*link, error) {
	settings, links, err := m.current()
	if err != nil {
		return nil, err
	}
	c, err := settings.Connection(name)
	if err != nil {
		return nil, &config.Refusal{Reason: err.Error()}
	}
	return linkOf(links, c), nil
}

func linkOf(links []*link, c config.Connection) *link {
	for _, l := range links {
		if l.Name == c.Name {
			return l
		}
	}
	return nil
}

// spawn starts work that Close will end and wait for. After Close it does nothing.
func (m *Manager) spawn(what string, work func(context.Context)) (started bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.root.Err() != nil {
		return false
	}
	m.background.Go(func() {
		_ = guard.Do(m.root, what, func() error { work(m.root); return nil }) // which logs it
	})
	return true
}

// SetConnection adds a connection to config.toml, or changes it there.
func (m *Manager) SetConnection(ctx context.Context, name string, patch config.Patch) error {
	return config.SetConnection(ctx, m.options.Home, name, patch)
}

// RemoveConnection removes a connection's table and, unless it is built in
// and so lives on with its defaults, its stored key.
func (m *Manager) RemoveConnection(ctx context.Context, name string) error {
	c, err := m.named(name)
	switch {
	case err != nil:
		return err
	case !c.InFile:
		return &config.Refusal{Reason: "connection " + c.Name + " is built in and cannot be removed; acpd logout removes its key"}
	}
	if err := config.RemoveConnection(ctx, m.options.Home, c.Name); err != nil || c.BuiltIn {
		return err
	}
	if err := os.Remove(keyFile(m.options.Home, c.Name)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
