package toolbridge

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"acpd/event"
	"acpd/internal/cmdline"
	"acpd/internal/rule"
)

// Limits are restrictions that no mode and no allow rule lifts. Each string is
// the path of the settings file that sets the limit, or empty if there is no limit.
type Limits struct {
	// DisabledModes are judged as [event.ModeDefault].
	DisabledModes map[event.Mode]string
	// ReadBoundarySource denies file tools' reads outside the workspace, and makes such commands ask.
	ReadBoundarySource string
	// WriteBoundarySource denies file tools' writes outside the workspace, and to Claude Code's settings.
	WriteBoundarySource string
}

// GetEffectiveMode returns mode, or [event.ModeDefault] if mode is disabled.
func (l Limits) GetEffectiveMode(mode event.Mode) event.Mode {
	if l.DisabledModes[mode] != "" {
		return event.ModeDefault
	}
	return mode
}

// checkBoundaries returns a need for each part of access that crosses a boundary in g.Limits.
func (g gate) checkBoundaries(access Access) (needs []need) {
	readSource, writeSource := g.Limits.ReadBoundarySource, g.Limits.WriteBoundarySource
	addNeed := func(verb, path string, effect rule.Effect, setting, source string) {
		needs = append(needs, need{what: verb + " " + brief(g.Rel(path)), rule: &rule.Rule{Effect: effect, Text: setting, Source: source}})
	}
	checkRead := func(path string, effect rule.Effect) {
		if readSource != "" && !g.Contains(path) && !g.HoldsOutput(path) && !g.isReadable(path) {
			addNeed("read", path, effect, "blockReadsOutsideWorkingDirectories", readSource)
		}
	}
	switch access.Verb {
	case Read:
		checkRead(access.Target, rule.Deny)
	case Write:
		if writeSource != "" && (!g.Contains(access.Target) || slices.ContainsFunc(names(access.Target), isClaudeSettingsFile)) {
			addNeed("change", access.Target, rule.Deny, "blockWritesOutsideWorkingDirectories", writeSource)
		}
		if hasContent(access.Target) { // an edit shows the text around it
			checkRead(access.Target, rule.Deny)
		}
	case Run:
		if readSource != "" {
			for _, path := range listNamedPaths(access.Target, cmp.Or(access.Dir, g.Dir)) {
				checkRead(path, rule.Ask)
			}
		}
	}
	return needs
}

// listNamedPaths returns dir, and the existing files and directories that the command line names, except its programs.
func listNamedPaths(line, dir string) []string {
	script := cmdline.Parse(line, dir)
	paths := append([]string{dir}, script.Reads...)
	for _, command := range script.Commands {
		for _, path := range slices.Concat(command.Operands, command.Trees) {
			if path != command.Words[0] && hasContent(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// hasContent reports whether path is a regular file or a directory, and not a device such as /dev/null.
func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.Mode().IsRegular() || info.IsDir())
}

func isClaudeSettingsFile(path string) bool {
	return filepath.Base(filepath.Dir(path)) == ".claude" && slices.Contains([]string{"settings.json", "settings.local.json"}, filepath.Base(path))
}
