//go:build !windows

package setup

import "runtime"

// GetManagedDirs returns this system's directories. No environment variable changes them.
func GetManagedDirs() ManagedDirs {
	if runtime.GOOS == "darwin" {
		return ManagedDirs{Claude: "/Library/Application Support/ClaudeCode", Codex: "/etc/codex"}
	}
	return ManagedDirs{Claude: "/etc/claude-code", Codex: "/etc/codex"}
}
