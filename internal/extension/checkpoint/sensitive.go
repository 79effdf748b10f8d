package checkpoint

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/secrets"
)

// A diff is stored in the log, and so in every export. The contents of credential files, of their
// copies and of the ignored files that commands changed therefore stay in the vault.

const (
	reasonSensitive = "the contents are not shown, as they may hold credentials"

	// minSecretLength is the length below which a value of a credential file is taken for an ordinary one, such as "3000".
	minSecretLength = 8
	// maxSecretCount and maxCredentialFileSize bound the search for copies.
	maxSecretCount        = 200
	maxCredentialFileSize = 1 << 20
	// maxWatchedTargets limits the ignored files that one command has read before it runs.
	maxWatchedTargets = 200
)

// ListCopyDirectories returns the directories under acpd's home that hold saved
// copies of files, credential files among them. Tools must not read them unasked.
func ListCopyDirectories(home string) []string {
	return []string{filepath.Join(home, "sessions"), filepath.Join(home, "snapshots"), filepath.Join(home, "restores")}
}

// watchOmittedTargets saves the ignored files that the command of c is expected
// to change, and that exceed the snapshots' limits for ignored files.
func (t *tracker) watchOmittedTargets(c *capture) {
	if c.command == nil {
		return
	}
	for _, path := range c.command.evidence.ListTargets() {
		for _, before := range c.before {
			if len(c.Files) >= maxWatchedTargets || !before.Omits(path) || !c.workspace.covers(path) {
				continue
			}
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() <= c.limits.File {
				t.watch(c, path)
			}
		}
	}
}

// findSensitive returns the paths of the changes that are ignored, or that have
// a value of a credential file which a command of c named or changed.
func (t *tracker) findSensitive(c *capture, changes []foundChange) (paths []vault.Path) {
	if len(changes) == 0 {
		return nil
	}
	var values [][]byte
	for _, running := range c.listCommands() {
		for _, path := range where(running.evidence.NamedPaths, secrets.IsCredentialFile) {
			_, data := vault.Inspect(realPath(path), maxCredentialFileSize)
			values = appendSecretValues(values, data)
		}
	}
	for _, change := range changes {
		if secrets.IsCredentialFile(c.workspace.path(change.Path)) {
			data, _ := t.vault.Get(change.Before.Hash)
			values = appendSecretValues(values, data)
		}
	}
	containsSecret := func(state vault.State) bool {
		data, _ := t.vault.Get(state.Hash)
		return slices.ContainsFunc(values, func(value []byte) bool { return bytes.Contains(data, value) })
	}
	for _, change := range changes {
		if change.Before.Hash+change.After.Hash != "" && (change.isIgnored || len(values) > 0 && containsSecret(change.After)) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// appendSecretValues appends the value of each "NAME=VALUE" line of a credential file, and each other line whole.
func appendSecretValues(values [][]byte, data []byte) [][]byte {
	for line := range bytes.Lines(data) {
		if _, value, isAssignment := bytes.Cut(line, []byte("=")); isAssignment {
			line = value
		}
		if line = bytes.Trim(line, " \t\r\n\"',"); len(line) >= minSecretLength && line[0] != '#' && len(values) < maxSecretCount {
			values = append(values, line)
		}
	}
	return values
}

// findSensitivePaths returns the paths whose contents no diff may show. It follows
// contents through the ledger, so a file stays sensitive when it is moved or edited.
func (d *desk) findSensitivePaths() map[vault.Path]bool {
	paths, hashes, emptyHash := map[vault.Path]bool{}, map[string]bool{}, vault.Hash(nil)
	for _, r := range d.ledger.records {
		for range 2 { // the target of a move may precede its source
			for _, e := range r.edits {
				if paths[e.Path] || e.isSensitive || hashes[e.After.Hash] || secrets.IsCredentialFile(d.workspace.path(e.Path)) {
					paths[e.Path], hashes[e.Before.Hash], hashes[e.After.Hash] = true, true, true
					delete(hashes, "")
					delete(hashes, emptyHash)
				}
			}
		}
	}
	return paths
}

// isSensitive reports whether the contents of the file at name must not be shown.
func (d *desk) isSensitive(name vault.Path) bool {
	if d.sensitivePaths == nil {
		d.sensitivePaths = d.findSensitivePaths()
	}
	return d.sensitivePaths[name]
}
