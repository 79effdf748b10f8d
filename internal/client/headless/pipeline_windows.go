package headless

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"
)

// hasProducer reports whether a shell created pipe, as it does for a pipeline.
// Any other creator is a CI runner or a parent program.
func hasProducer(_ context.Context, pipe *os.File) bool {
	var creatorID uint32
	if windows.GetNamedPipeServerProcessId(windows.Handle(pipe.Fd()), &creatorID) != nil {
		return false
	}
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, creatorID)
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	image := make([]uint16, windows.MAX_LONG_PATH)
	length := uint32(len(image))
	if windows.QueryFullProcessImageName(process, 0, &image[0], &length) != nil {
		return false
	}
	program := strings.ToLower(filepath.Base(windows.UTF16ToString(image[:length])))
	return slices.Contains([]string{"cmd.exe", "powershell.exe", "pwsh.exe", "bash.exe", "sh.exe", "zsh.exe", "nu.exe"}, program)
}
