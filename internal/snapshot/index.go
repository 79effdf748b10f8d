package snapshot

import (
	"context"
	"path/filepath"
	"strings"
)

// Index maps the absolute paths in the user's git index to their object ids.
type Index map[string]string

// ReadIndex returns the index of the repository that contains the directory
// of s. It returns nil if there is none, or if git cannot read it.
func (s *Snapshot) ReadIndex(ctx context.Context) Index {
	repo := findRepository(s.Dir())
	if repo == nil {
		return nil
	}
	var index Index
	for _, line := range repo.listIndex(ctx, s.store.git, "--stage") {
		metadata, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(metadata); len(fields) == 3 { // mode, object id and stage
			if index == nil {
				index = Index{}
			}
			index[filepath.Join(repo.top, name)] = fields[1]
		}
	}
	return index
}

// Matches reports whether index has the contents of version at path, or lacks path if version is [Absent].
func (index Index) Matches(path string, version Version) bool {
	id, isTracked := index[path]
	if version.Kind == Absent {
		return index != nil && !isTracked
	}
	return id == version.id.String()
}
