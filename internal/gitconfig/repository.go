package gitconfig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// maxSubmodules bounds the submodules of one repository, at all depths.
const maxSubmodules = 500

// A Repository is what a git command at one [Location] obeys.
type Repository struct {
	Location
	// Top is the top of the work tree. It is empty for a bare repository, and outside any repository.
	Top    string
	Config Config
	// Submodules are those that are checked out, at all depths.
	Submodules []Repository

	hooksDir, indexFile, infoAttributesFile string
}

// Open inspects the repository at location and its submodules.
func Open(location Location) (Repository, error) {
	repository, err := openOne(location)
	for queue := []Repository{repository}; err == nil && len(queue) > 0; queue = queue[1:] {
		var dirs []string
		if dirs, err = queue[0].listSubmodules(); len(repository.Submodules)+len(dirs) > maxSubmodules {
			return repository, fmt.Errorf("%s has more than %d submodules", repository.Top, maxSubmodules)
		}
		for _, dir := range dirs {
			submodule, err := openOne(Location{Dir: dir, GitDir: ".git"})
			if err != nil {
				return repository, err
			}
			repository.Submodules, queue = append(repository.Submodules, submodule), append(queue, submodule)
		}
	}
	return repository, err
}

func openOne(location Location) (Repository, error) {
	config, err := Read(location)
	repository := Repository{Location: location, Config: config}
	if err != nil {
		return repository, err
	}
	// The last option fails in a bare repository, and all fail outside a repository.
	output, _ := location.runGit("rev-parse", "--git-path", "hooks", "--git-path", "index", "--git-path", "info/attributes", "--show-toplevel")
	lines := strings.Split(output, "\n")
	if len(lines) > 5 {
		return repository, fmt.Errorf("a path of the repository in %s contains a newline", location.Dir)
	}
	if len(lines) > 3 {
		dir, _ := filepath.EvalSymlinks(location.Dir) // git prints paths relative to the real directory
		repository.hooksDir, repository.indexFile = resolvePath(dir, lines[0]), resolvePath(dir, lines[1])
		repository.infoAttributesFile, repository.Top = resolvePath(dir, lines[2]), filepath.FromSlash(lines[3])
	}
	return repository, nil
}

// listSubmodules returns the directories of the checked-out gitlinks in the index, which .gitmodules need not list.
func (r Repository) listSubmodules() (dirs []string, err error) {
	if r.Top == "" || !r.mayHaveGitlinks() {
		return nil, nil
	}
	output, err := r.runGit("ls-files", "--stage", "--full-name", "-z", "--", ":/")
	if err != nil {
		return nil, fmt.Errorf("git ls-files failed in %s: %w", r.Dir, err)
	}
	for entry := range strings.SplitSeq(output, "\x00") {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			if _, err := os.Stat(filepath.Join(r.Top, path, ".git")); err == nil {
				dirs = append(dirs, filepath.Join(r.Top, path))
			}
		}
	}
	return dirs, nil
}

// mayHaveGitlinks searches the index for the mode of a gitlink, which is much faster than git ls-files.
func (r Repository) mayHaveGitlinks() bool {
	if info, err := os.Stat(r.indexFile); err != nil || !info.Mode().IsRegular() {
		return false
	}
	index, err := os.ReadFile(r.indexFile)
	if err != nil || bytes.Contains(index, []byte{0, 0, 0xe0, 0}) {
		return true
	}
	siblings, _ := os.ReadDir(filepath.Dir(r.indexFile))
	return slices.ContainsFunc(siblings, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), "sharedindex.") })
}

// IsBlob reports whether objectID, which may be abbreviated, identifies the content of a file.
func (r Repository) IsBlob(objectID string) bool {
	output, err := r.runGit("cat-file", "-t", objectID)
	if _, isUnknownObject := errors.AsType[*exec.ExitError](err); err != nil && !isUnknownObject {
		return true
	}
	return output == "blob\n"
}
