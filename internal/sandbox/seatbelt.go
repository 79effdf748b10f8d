package sandbox

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"acpd/internal/proc"
)

var (
	//go:embed seatbelt.sb
	seatbeltBase string
	//go:embed seatbelt_network.sb
	seatbeltNetwork string
)

// seatbelt is the sandbox of macOS. It has never been run there.
type seatbelt struct{}

var _ backend = seatbelt{}

func (seatbelt) name() string    { return "seatbelt" }
func (seatbelt) program() string { return "/usr/bin/sandbox-exec" }

// wrap writes a profile, in which the last rule that matches decides. Paths
// go in as parameters, so that no file's name can be read as a rule.
func (b seatbelt) wrap(cmd proc.Command, l layout) (proc.Command, error) {
	var profile strings.Builder
	var parameters []string
	addParameter := func(path string) (reference string) {
		name := fmt.Sprint("PATH", len(parameters)/2)
		parameters = append(parameters, "-D", name+"="+path)
		return fmt.Sprintf("(param %q)", name)
	}
	add := func(rule, filter, path string) {
		fmt.Fprintf(&profile, "(%s (%s %s))\n", rule, filter, addParameter(path))
	}
	profile.WriteString(seatbeltBase)
	if l.network {
		profile.WriteString(seatbeltNetwork)
	} else {
		// The JVM would connect to loopback as ::ffff:127.0.0.1, which only a rule for every host matches.
		env := environ(cmd.Env)
		cmd.Env = env.with("JAVA_TOOL_OPTIONS", strings.TrimSpace("-Djava.net.preferIPv4Stack=true "+env.get("JAVA_TOOL_OPTIONS")))
	}
	for _, path := range l.paths() {
		switch l.rules[path] {
		case writable:
			add("allow file-read* file-write*", "subpath", path)
		case readOnly:
			add("allow file-read*", "subpath", path)
			add("deny file-write*", "subpath", path)
		case hidden:
			add("deny file-read* file-write*", "subpath", path)
		}
	}
	for _, dir := range l.movable() {
		add("deny file-write-unlink", "literal", dir)
	}
	if l.temp != "" {
		fmt.Fprintf(&profile, "(allow network-bind (local unix-socket (subpath %s)))\n", addParameter(l.temp))
		fmt.Fprintf(&profile, "(allow network-outbound (remote unix-socket (subpath %s)))\n", addParameter(l.temp))
	}
	cmd.Args = slices.Concat([]string{b.program(), "-p", profile.String()}, parameters, []string{"--"}, cmd.Args)
	return cmd, nil
}

func (seatbelt) protection() Protection {
	return Protection{
		Paths:   pathLimits + "Temporary files must go in $TMPDIR, not /tmp.",
		Network: "It has no network but loopback.",
		Holes: "It can read almost any other file, reach any server on this machine's loopback, accept connections from other machines, and change build caches and project files that later run unconfined. " +
			"This backend has not been tried on a Mac.",
	}
}

func (seatbelt) forbids(line string, _ layout) bool {
	return mentions(line, "operation not permitted", "eperm") && !mentions(line, "dial tcp", "dial udp", "connect eperm")
}
