package acp

import "strings"

// clientProfile is what a client advertises, and how it is known to depart from ACP.
type clientProfile struct {
	clientCapabilities
	// name is clientInfo.name in lower case.
	name string
}

func (p initializeParams) buildProfile() *clientProfile {
	return &clientProfile{p.ClientCapabilities, strings.ToLower(p.ClientInfo.Name)}
}

// isZed reports a client that renders titles as Markdown, shows no text beside a terminal,
// stacks diffs without their paths, and drops updates until it has drawn a session.
func (p clientProfile) isZed() bool { return p.name == "zed" }

// isLegacyZed reports Zed before 0.230, the first release to advertise auth.terminal.
// It lists sessions without a cwd but loads them in its own, and does not escape an edit's title.
func (p clientProfile) isLegacyZed() bool { return p.isZed() && !bool(p.Auth.Terminal) }

// showsEveryOption reports a client that is known to show each permission option by its name.
// Any other client may bind one key to each kind, so it never gets two options of one kind.
func (p clientProfile) showsEveryOption() bool {
	return p.isZed() || p.name == "vscode-acp-client" || strings.HasPrefix(p.name, "jetbrains") ||
		bool(p.Meta.Acpd.OptionNames)
}

// overwritesUnsavedText reports a client whose fs methods read the disk but replace the buffer.
// It reloads an unmodified buffer when the file changes, so acpd uses the disk instead.
func (p clientProfile) overwritesUnsavedText() bool { return p.name == "codecompanion.nvim" }

// hidesApprovalDetails reports a client that labels options by their kind instead of
// their name, and shows a call's first diff instead of its title.
func (p clientProfile) hidesApprovalDetails() bool { return p.name == "codecompanion.nvim" }
