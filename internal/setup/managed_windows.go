package setup

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// GetManagedDirs returns this system's directories. No environment variable changes them.
func GetManagedDirs() ManagedDirs {
	programData, err := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
	if err != nil {
		programData = `C:\ProgramData`
	}
	return ManagedDirs{Claude: `C:\Program Files\ClaudeCode`, Codex: filepath.Join(programData, "OpenAI", "Codex")}
}
