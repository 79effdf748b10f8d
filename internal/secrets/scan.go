package secrets

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The number of directories that one scan of a tree visits.
const (
	firstScanLimit = 5000
	laterScanLimit = 500
)

// dependencyDirectories hold other people's files, whose keys are test data.
var dependencyDirectories = []string{".git", ".hg", ".jj", "node_modules", "vendor", "site-packages", "__pycache__", ".venv", "venv", "virtenv", ".tox", ".cache", ".gradle", ".next", "target", "Pods"}

// A tree finds the credential files under a directory, breadth first. Each
// scan has a bounded cost, and continues where the last one stopped.
type tree struct {
	root     string
	queue    []string
	listings map[string]listing
	// files holds every credential file seen so far.
	files map[string]bool
}

// A listing is the cached content of one directory.
type listing struct {
	version        fileVersion
	subdirectories []string
}

// A fileVersion identifies the content of a file or directory. The zero value matches none.
type fileVersion struct{ modified, size int64 }

// getVersion returns the zero value for a file modified so recently that a second change could have the same timestamp.
func getVersion(info os.FileInfo) fileVersion {
	if time.Since(info.ModTime()).Abs() < 2*time.Second {
		return fileVersion{}
	}
	return fileVersion{info.ModTime().UnixNano(), info.Size()}
}

func (v fileVersion) matches(other fileVersion) bool { return v == other && v != fileVersion{} }

func newTree(root string) *tree {
	return &tree{root: root, listings: map[string]listing{}, files: map[string]bool{}}
}

// scan visits the root and up to limit more directories, and returns the sorted paths of all credential files seen so far.
func (t *tree) scan(limit int) []string {
	if top := t.visit(t.root); len(t.queue) == 0 {
		t.queue = slices.Clone(top)
	}
	for ; limit > 0 && len(t.queue) > 0; limit-- {
		t.queue = append(t.queue[1:], t.visit(t.queue[0])...)
	}
	return slices.Sorted(maps.Keys(t.files))
}

// visit records the credential files in dir, and returns its subdirectories.
func (t *tree) visit(dir string) []string {
	info, err := os.Stat(dir)
	if err != nil {
		delete(t.listings, dir)
		return nil
	}
	current := listing{version: getVersion(info)}
	if cached := t.listings[dir]; cached.version.matches(current.version) {
		return cached.subdirectories
	}
	entries, _ := os.ReadDir(dir) // a command cannot list it either
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
			if !slices.Contains(dependencyDirectories, name) {
				current.subdirectories = append(current.subdirectories, filepath.Join(dir, name))
			}
		case IsCredentialFile(dir + string(filepath.Separator) + name):
			t.files[filepath.Join(dir, name)] = true
		}
	}
	t.listings[dir] = current
	return current.subdirectories
}
