package shell

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"acpd/internal/gitconfig"
)

// guardGit applies the command's [toolbridge.GitGuard] to its environment.
func (l *launch) guardGit() error {
	guard := l.workspace.NewGitGuard(l.access)
	l.isDiffWithheld = guard.IsWithheld
	overrides := guard.Overrides
	if guard.Attributes != "" {
		file, err := createPrivate(l.workspace.OutputDir, "attributes-*")
		if err == nil {
			l.attributesFile = file.Name()
			_, err = io.WriteString(file, guard.Attributes)
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return fmt.Errorf("cannot write the attributes file that keeps protected files out of git's output: %w", err)
		}
		overrides = append(overrides, gitconfig.Entry{Key: "core.attributesFile", Value: l.attributesFile})
	}
	if len(overrides) > 0 {
		env := parseEnvironment(l.process.Env)
		env["GIT_CONFIG_PARAMETERS"] = strings.TrimSpace(env["GIT_CONFIG_PARAMETERS"] + " " + gitconfig.FormatParameters(overrides))
		l.process.Env = env.without(nil)
	}
	return nil
}

func (l *launch) removeAttributesFile() {
	if l.attributesFile != "" {
		_ = os.Remove(l.attributesFile) // otherwise it is deleted with the session
	}
}
