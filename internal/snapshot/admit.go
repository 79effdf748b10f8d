package snapshot

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"acpd/internal/secrets"
)

// An ignored file such as .env has no copy in git, so a snapshot admits small
// ones. These limits keep that from slowing a scan or filling the store.
const (
	maxIgnoredFileSize = 1 << 20
	// The limits for one ignored directory with all that is under it, and for the ignored entries of any other directory.
	maxIgnoredDirectoryEntries = 1000
	maxIgnoredDirectoryBytes   = 16 << 20
	// The limits for a workspace.
	maxIgnoredEntries = 5000
	maxIgnoredBytes   = 64 << 20
)

// generatedMarkers are the entries that identify a cache or a virtual environment of any name.
var generatedMarkers = []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "conda-meta"}

// isGeneratedDirectory reports whether name is that of a dependency, cache or build directory.
func isGeneratedDirectory(name string) bool {
	switch name = strings.ToLower(name); name {
	case "node_modules", "bower_components", "vendor", "pods", "deps", "venv", ".venv", "site-packages", ".tox", ".nox", ".bundle", ".yarn", ".pnpm-store", ".terraform", ".direnv",
		"build", "_build", ".build", "dist", "out", "target", "bin", "obj", "deriveddata", ".gradle", ".next", ".nuxt", ".output", ".svelte-kit", ".turbo", ".angular", ".dart_tool",
		"_site", "zig-out", "dist-newstyle", ".stack-work", "coverage", "htmlcov", ".nyc_output", ".hypothesis", "__pycache__", "cache":
		return true
	}
	return slices.ContainsFunc([]string{".cache", "_cache", "-cache", ".egg-info"}, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) ||
		strings.HasPrefix(name, "cmake-build-")
}

// isGeneratedFile reports whether name is that of compiler output, a log, a cache or an editor's swap file.
func isGeneratedFile(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".o", ".obj", ".a", ".so", ".dylib", ".dll", ".exe", ".d", ".pyc", ".pyo", ".class", ".map", ".tsbuildinfo", ".test",
		".log", ".pid", ".swp", ".swo", ".ds_store", ".coverage", ".eslintcache":
		return true
	}
	return false
}

// usage is an amount of admitted ignored entries.
type usage struct{ entryCount, byteCount int64 }

// ignoredBudget is the part of the workspace's limits that is in use. It is safe for concurrent use.
type ignoredBudget struct {
	mu sync.Mutex
	// latest is the tree whose entries stay admitted, until they have been counted.
	latest   *folder
	used     usage
	maxBytes int64
}

// reserve adds amount to the budget's usage if that stays within the limits.
func (b *ignoredBudget) reserve(amount usage) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.countTree(b.latest)
	b.latest = nil
	total := usage{b.used.entryCount + amount.entryCount, b.used.byteCount + amount.byteCount}
	if total.entryCount > maxIgnoredEntries || total.byteCount > b.maxBytes {
		return false
	}
	b.used = total
	return true
}

func (b *ignoredBudget) countTree(f *folder) {
	if f == nil {
		return
	}
	for i := range f.entries {
		e := &f.entries[i]
		if e.Matched && e.Kind != ignored && e.Kind != Large {
			b.used.entryCount++
			b.used.byteCount += e.Stamp.Size
		}
		if e.folder != nil && !isGeneratedDirectory(e.name) {
			b.countTree(e.folder)
		}
	}
}

// excludesIgnored reports whether f is generated, or has too many ignored entries to admit them.
func (f *folder) excludesIgnored() bool {
	matchedCount := 0
	for i := range f.entries {
		if f.entries[i].Matched {
			matchedCount++
		}
	}
	return matchedCount > maxIgnoredDirectoryEntries ||
		matchedCount > 0 && slices.ContainsFunc(generatedMarkers, func(marker string) bool { return f.find(marker).Kind != Absent })
}

// admitFile reports whether the scan covers the ignored file at path, whose previous state is old.
func (s *scan) admitFile(at place, path string, old entry) bool {
	isCredential := secrets.IsCredentialFile(path)
	if !isCredential && (at.excludesIgnored || isGeneratedFile(old.name)) {
		return false
	}
	// The workspace's own directory is exempt, so that the order of a scan cannot cost it its files.
	isExempt := isCredential || at.matched || old.Kind == File || old.Kind == Link || at.path == asFolder(s.store.dir)
	if !isExempt && !s.ignored.reserve(usage{entryCount: 1}) {
		return false
	}
	now, err := lstat(path)
	return err == nil && now.Size <= min(maxIgnoredFileSize, s.limits.File) && (isExempt || s.ignored.reserve(usage{byteCount: now.Size}))
}

// admitDirectory reports whether the scan covers the ignored directory at path, whose previous state
// is old. If not, it returns the stamp to store: a rejected directory is measured again only once that changes.
func (s *scan) admitDirectory(at place, path string, old entry) (isAdmitted bool, rejected stamp) {
	rejected = stamp{Mode: os.ModeDir}
	if at.excludesIgnored || isGeneratedDirectory(old.name) {
		return false, rejected
	}
	now, err := lstat(path)
	switch {
	case err != nil:
		return false, rejected
	case old.Kind == ignored && old.Stamp == now, hasExcludingMarker(path):
		return false, now
	case at.matched: // it was measured with its parent
		return true, rejected
	}
	var amount usage
	return amount.addDirectory(path) && (old.Kind == Dir || s.ignored.reserve(amount)), now
}

// hasExcludingMarker reports whether the directory at path is generated or is a repository.
func hasExcludingMarker(path string) bool {
	return exists(filepath.Join(path, ".git")) || slices.ContainsFunc(generatedMarkers, func(marker string) bool { return exists(filepath.Join(path, marker)) })
}

// addDirectory adds the tree at path to u. It stops and returns false once u exceeds the limits for one directory.
func (u *usage) addDirectory(path string) bool {
	dir, err := os.Open(path)
	if err != nil {
		return false
	}
	entries, err := dir.ReadDir(maxIgnoredDirectoryEntries + 1)
	_ = dir.Close()
	if u.entryCount += int64(len(entries)); u.entryCount > maxIgnoredDirectoryEntries || err != nil && !errors.Is(err, io.EOF) {
		return false
	}
	for _, e := range entries {
		child := filepath.Join(path, e.Name())
		if e.IsDir() && !isGeneratedDirectory(e.Name()) && !hasExcludingMarker(child) && !u.addDirectory(child) {
			return false
		}
		if e.IsDir() || isGeneratedFile(e.Name()) {
			continue
		}
		if info, err := e.Info(); err == nil && info.Size() <= maxIgnoredFileSize {
			u.byteCount += info.Size()
		}
	}
	return u.byteCount <= maxIgnoredDirectoryBytes
}

// Omits reports whether s lacks the file at the absolute path because it is
// ignored, although it is neither generated nor in a generated directory.
func (s *Snapshot) Omits(path string) bool {
	relative, err := filepath.Rel(s.Dir(), path)
	if err != nil || !filepath.IsLocal(relative) {
		return false
	}
	names := strings.Split(relative, string(filepath.Separator))
	if isGeneratedFile(path) || slices.ContainsFunc(names[:len(names)-1], isGeneratedDirectory) {
		return false
	}
	current := s.root
	for _, name := range names {
		e := current.find(name)
		if e.Kind == ignored {
			return e.Matched
		}
		current = e.folder
	}
	return false
}
