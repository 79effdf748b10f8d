package doctor

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"

	"acpd/event"
	"acpd/internal/tool/shell"
	"acpd/toolbridge"
)

// checkShell runs a command that does nothing, the way a model's would be run.
func (c *checkup) checkShell(ctx context.Context) []Finding {
	name := shell.New(shell.Options{}).Name()
	err := runNothing(ctx, c.Shell)
	if err == nil {
		return []Finding{fine(name, "runs commands")}
	}
	remedy := "install bash, and see that the first bash on PATH works"
	if runtime.GOOS == "windows" {
		remedy = "install Git for Windows or PowerShell, and put it on PATH"
	}
	return []Finding{problem(name, "cannot run a command: "+err.Error(), remedy)}
}

func runNothing(ctx context.Context, tool toolbridge.Tool) error {
	// Windows gets each command as a script, which must not be left in acpd's home.
	dir := os.TempDir()
	action, err := tool.Plan(toolbridge.Workspace{Dir: nearestExisting(dir), OutputDir: dir}, `{"command":"exit 0","timeout_seconds":10}`)
	if err != nil {
		return err
	}
	result, err := action.Run(ctx, func(string) {})
	if err == nil && result.Failed {
		return errors.New(strings.Join(strings.Fields(event.PlainText(result.Content)), " "))
	}
	return err
}
