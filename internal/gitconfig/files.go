package gitconfig

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ListPrintedFiles returns the absolute paths of the files whose contents
// invocation may print: those of a diff or a commit, or else all tracked files.
func (r Repository) ListPrintedFiles(invocation Invocation) []string {
	// Listing a diff of the work tree would run the repository's filters.
	if (invocation.Subcommand == "diff" || invocation.Subcommand == "show") && r.FindProgram(Invocation{Subcommand: "status", IsReadOnly: true}) == "" {
		args := []string{"-c", "diff.autoRefreshIndex=false", "-c", "log.showSignature=false", "-c", "log.diffMerges=separate",
			invocation.Subcommand, "--name-only", "--no-renames", "--no-relative", "--no-ext-diff", "--no-textconv", "--format=", "-z"}
		for _, arg := range invocation.Args {
			if !strings.HasPrefix(arg, "-") || arg == "--" || arg == "--cached" || arg == "--staged" {
				args = append(args, arg)
			}
		}
		if output, err := r.runGit(args...); err == nil { // it fails if an argument was the value of a flag
			return r.splitPaths(output)
		}
	}
	output, _ := r.runGit("ls-files", "--full-name", "-z", "--", ":/") // it fails without a work tree
	return r.splitPaths(output)
}

func (r Repository) splitPaths(output string) (paths []string) {
	for name := range strings.FieldsFuncSeq(output, func(r rune) bool { return r == 0 }) {
		paths = append(paths, filepath.Join(r.Top, name))
	}
	return paths
}

// MaySetDiffAttribute is a fast, conservative test for whether r's own attributes files set the diff attribute.
func (r Repository) MaySetDiffAttribute() bool {
	if r.Top == "" {
		return false
	}
	contains := func(path, text string) bool {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return false
		}
		data, _ := os.ReadFile(path)
		return bytes.Contains(data, []byte(text))
	}
	return contains(filepath.Join(r.Top, ".gitattributes"), "diff") || contains(r.infoAttributesFile, "diff") || contains(r.indexFile, "/.gitattributes")
}

// HasDiffAttribute reports whether r's own attributes make git print the file at path as text, whatever the global attributes file says.
func (r Repository) HasDiffAttribute(path string) bool {
	output, err := r.runGit("-c", "core.attributesFile="+os.DevNull, "check-attr", "-z", "diff", "--", path)
	fields := strings.Split(output, "\x00")
	return err != nil || len(fields) < 3 || !slices.Contains([]string{"unspecified", "unset"}, fields[2])
}
