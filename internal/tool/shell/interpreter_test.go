package shell

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestGitBashIsSoughtOnlyWhereGitIs(t *testing.T) {
	env := map[string]string{"ProgramFiles": "/programs", "PATH": "/windows/system32"}
	got := gitBashCandidates("/tools/git/cmd/git.exe", func(name string) string { return env[name] })
	for i := range got {
		got[i] = filepath.ToSlash(got[i])
	}
	if want := []string{"/tools/git/bin/bash.exe", "/tools/bin/bash.exe", "/programs/Git/bin/bash.exe"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
