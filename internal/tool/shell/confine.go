package shell

import (
	"fmt"

	"acpd/event"
	"acpd/internal/sandbox"
	"acpd/toolbridge"
)

// confinement is settled as a call is planned, so that it runs as it was judged.
type confinement struct {
	sandbox           *sandbox.Sandbox // nil for none
	network, lookOnly bool
	lifted            toolbridge.Lift // of a sandbox that there is
}

// isConfined is the promise of [toolbridge.Access.Confined], which a gate takes in place of consent.
func (c confinement) isConfined() bool { return c.sandbox != nil && !c.network && !c.lookOnly }

func (s *Shell) sandboxFor(ws toolbridge.Workspace) (*sandbox.Sandbox, error) {
	return s.sandboxes.Choose(s.settings(ws.Dir), append([]string{ws.Dir}, ws.ExtraDirs...))
}

// confinementFor also returns what a user who is asked should know.
func (s *Shell) confinementFor(ws toolbridge.Workspace, lifted toolbridge.Lift) (_ confinement, caveat string) {
	if ws.Mode != event.ModeAuto && ws.Mode != event.ModePlan {
		return confinement{}, ""
	}
	box, err := s.sandboxFor(ws)
	switch {
	case ws.Mode == event.ModePlan: // in case the gate is wrong that the command only reads
		return confinement{sandbox: box, lookOnly: true}, ""
	case err != nil:
		return confinement{}, "with no sandbox"
	case lifted == toolbridge.LiftAll:
		return confinement{lifted: lifted}, "outside the sandbox"
	case lifted == toolbridge.LiftNetwork:
		return confinement{sandbox: box, network: true, lifted: lifted}, "with network access"
	}
	return confinement{sandbox: box}, ""
}

func (c call) policy() sandbox.Policy {
	fences := c.workspace.Fences(c.access)
	policy := sandbox.Policy{
		Roots: fences.Roots, ReadOnly: fences.ReadOnly, Hidden: fences.Hidden, Stores: fences.Stores, Readable: fences.Readable,
		LookOnly: c.lookOnly, Network: c.network,
	}
	if c.workspace.OutputDir != "" {
		policy.Readable = append(policy.Readable, c.workspace.OutputDir)
	}
	return policy
}

// Protection describes in a paragraph what confines a workspace's commands in
// auto mode, for a model or a user. Its first use tries the sandbox.
func (s *Shell) Protection(ws toolbridge.Workspace) string {
	box, err := s.sandboxFor(ws)
	if err != nil {
		return fmt.Sprintf("There is no sandbox (%v), so commands run unconfined and need consent as in the default mode.", err)
	}
	p := box.Protection()
	return fmt.Sprintf("Commands run in a sandbox (%s). %s %s %s "+
		`The shell tool's sandbox argument asks the user for more: "network" to download or to serve a port, "off" for anything else, such as git commit.`,
		box.Name(), p.Paths, p.Network, p.Holes)
}

// advice tells a model what to do about a denial.
func (c confinement) advice(denial sandbox.Denial) string {
	const ask = ` If it is needed, run the command again with "sandbox": "%s", which asks the user.`
	switch {
	case denial == sandbox.DeniedNothing:
		return ""
	case denial == sandbox.DeniedStart:
		return `The sandbox could not be set up, so the command did not run. Tell the user, who can run "acpd doctor".`
	case c.lookOnly && denial == sandbox.DeniedUnsaid:
		return ""
	case c.lookOnly:
		return "The sandbox may be the cause: in plan mode a command can neither write nor use the network."
	case denial == sandbox.DeniedPath:
		return "The sandbox is the likely cause: it refused a path or a socket. " + c.sandbox.Protection().Paths + fmt.Sprintf(ask, toolbridge.LiftAll)
	case denial == sandbox.DeniedHidden:
		return "The sandbox is the likely cause: it hides a file that the user's rules deny. Run a command that only reads, such as git diff, by itself, and it is spared that."
	case denial == sandbox.DeniedUnsaid:
		return "It ran in the sandbox, where .git is read-only and there is no network, which may be the cause."
	case denial == sandbox.DeniedTemp:
		return "The sandbox is the likely cause: it has its own /tmp, without that file." + fmt.Sprintf(ask, toolbridge.LiftAll)
	case denial == sandbox.DeniedNetwork:
		return "The sandbox is the likely cause: it blocks the network." + fmt.Sprintf(ask, toolbridge.LiftNetwork)
	}
	return `If that server runs outside this command, the sandbox is the cause. To reach it, run both with "sandbox": "network", which asks the user.`
}
