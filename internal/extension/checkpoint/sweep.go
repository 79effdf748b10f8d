package checkpoint

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"acpd/internal/snapshot"
)

const (
	sweepEvery = time.Hour
	// inUse is how recent a use spares a store or a vault from making room for others.
	inUse = time.Hour
)

// sweepLater expires what belongs to directories and sessions that are no longer used.
func (m *Manager) sweepLater(l limits) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.swept) > sweepEvery {
		m.swept = time.Now()
		m.inBackground(func() error { return m.sweep(l) })
	}
}

func (m *Manager) sweep(l limits) error {
	stamp := filepath.Join(m.snapshots.Dir(), "swept") // by any process
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() < sweepEvery {
		return nil
	}
	var vaults []string
	sessions, _ := os.ReadDir(m.sessionsDir())
	for _, session := range sessions {
		vaults = append(vaults, string(m.vault(session.Name())))
	}
	// Vaults get the room first: one may hold the only copy of an edit that was overwritten, and a store can be made again.
	folders := slices.Concat(latestFirst(vaults, links{}.size), latestFirst(m.snapshots.Stores(), snapshot.Size))
	var total int64
	for _, f := range folders {
		if err := m.ctx.Err(); err != nil {
			return err
		}
		idle := time.Since(f.used)
		if idle <= l.keepFor {
			total += f.size(f.path)
		}
		if idle > l.keepFor || total > l.total && idle > inUse {
			_ = os.RemoveAll(f.path) // or else the next time
		}
	}
	if len(folders) > 0 && os.MkdirAll(m.snapshots.Dir(), 0o700) == nil {
		return os.WriteFile(stamp, []byte(time.Now().UTC().Format(time.RFC3339)), 0o600)
	}
	return nil
}

// folder is a vault or a store.
type folder struct {
	path string
	used time.Time
	size func(path string) int64
}

func latestFirst(paths []string, size func(string) int64) (folders []folder) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			folders = append(folders, folder{path, info.ModTime(), size})
		}
	}
	slices.SortFunc(folders, func(a, b folder) int { return b.used.Compare(a.used) })
	return folders
}

// links are the files that have been counted, by name, which a fork's hard links share.
type links map[string][]os.FileInfo

// size adds up the files in a vault that no earlier one had.
func (counted links) size(vault string) (bytes int64) {
	entries, _ := os.ReadDir(vault)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && !slices.ContainsFunc(counted[entry.Name()], func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			counted[entry.Name()], bytes = append(counted[entry.Name()], info), bytes+info.Size()
		}
	}
	return bytes
}
