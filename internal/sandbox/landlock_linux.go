package sandbox

import (
	"errors"
	"os"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"acpd/internal/proc"
)

// The versions of Landlock that first had something.
const (
	abiTruncate    = 3 // before it, any file could be emptied
	abiScopes      = 6 // signals and abstract sockets
	abiUnixSockets = 9
)

const (
	writeFile = ll.AccessFSWriteFile | ll.AccessFSTruncate
	writeDir  = writeFile | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSRefer |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	useDevice = ll.AccessFSReadFile | writeFile | ll.AccessFSIoctlDev
)

func landlockABI() int {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	const signalsFixed = 1 << 1 // go-landlock uses nothing newer on a kernel without this fix
	if errata, err := ll.LandlockGetErrata(); err != nil || errata&signalsFixed == 0 {
		return min(abi, abiScopes-1)
	}
	return abi
}

// landlocked needs no namespace and no other program. But Landlock only grants,
// and a right to a folder covers all below it. So a folder that holds something
// protected is not granted, but each of its other entries is.
type landlocked struct {
	acpd string
	abi  int
}

func (landlocked) name() string      { return "landlock" }
func (b landlocked) program() string { return b.acpd }

func (b landlocked) wrap(cmd proc.Command, l layout) (proc.Command, error) {
	if b.abi < abiTruncate {
		return cmd, errors.New("it needs Linux 6.2 or later, with Landlock enabled")
	}
	cmd.Args = append([]string{b.acpd}, entry{backend: b.name(), abi: b.abi, layout: l, command: cmd.Args}.args()...)
	return cmd, nil
}

func (b landlocked) protection() Protection {
	p := Protection{
		Paths:   pathLimits + "In the workspace's top folder it can write to files, but not create, rename or delete any. Temporary files must go in $TMPDIR, not /tmp.",
		Network: "It has no network, not even loopback.",
		Holes:   "It can read almost any other file, change the mode and times of any that you own, and change build caches and project files that later run unconfined.",
	}
	if b.abi < abiScopes {
		p.Holes += " On this kernel it can signal your other processes."
	}
	return p
}

func (landlocked) forbids(line string, _ layout) bool {
	return mentions(line, "permission denied", "eacces", "no new privileges")
}

func (e entry) restrictFiles() error {
	l := e.layout
	l.rules["/dev/pts"] = hidden // the user's terminals
	rules := []landlock.Rule{landlock.PathAccess(useDevice, "/dev/null", "/dev/zero", "/dev/full", "/dev/tty").IgnoreIfMissing()}
	if _, err := unix.IoctlGetTermios(0, unix.TCGETS); err == nil {
		rules = append(rules, landlock.PathAccess(useDevice, "/proc/self/fd/0")) // but for its own
	}
	rules = append(rules, landlock.PathAccess(ll.AccessFSReadFile, l.readable()...).IgnoreIfMissing())

	for _, dir := range l.movable() {
		l.freeze(dir, nil)
	}
	for path, a := range l.rules {
		if a == writable && isDir(path) {
			rules = append(rules, landlock.PathAccess(writeDir, path).IgnoreIfMissing())
		} else if a == writable {
			rules = append(rules, landlock.PathAccess(useDevice&^ll.AccessFSReadFile, path).IgnoreIfMissing())
		}
	}
	return e.enforce(writeDir|useDevice|ll.AccessFSMakeChar|ll.AccessFSMakeBlock, rules)
}

// readable lists the largest parts of the file system that hold nothing hidden.
func (l layout) readable() (parts []string) {
	mixed, tops := map[string]bool{}, []string{"/"}
	for path, a := range l.rules {
		if a == hidden {
			for _, dir := range ancestors(path) {
				mixed[dir] = true
			}
		} else if l.isInside(path, hidden) {
			tops = append(tops, path)
		}
	}
	for ; len(tops) > 0; tops = tops[1:] {
		if path := tops[0]; mixed[path] {
			tops = append(tops, slices.DeleteFunc(entries(path), func(entry string) bool { return !exists(entry) })...)
		} else if l.rules[path] != hidden {
			parts = append(parts, path)
		}
	}
	return parts
}

// closeSockets is what Landlock adds to bubblewrap.
func (e entry) closeSockets() error {
	if e.abi < abiScopes {
		return nil
	}
	// Any ruleset forbids moving files between folders unless it says otherwise.
	return e.enforce(ll.AccessFSRefer, []landlock.Rule{landlock.PathAccess(ll.AccessFSRefer, "/")})
}

// enforce forbids the handled rights but for the rules. Where the kernel can, it also
// forbids signals to other processes, and connections to their Unix sockets.
func (e entry) enforce(handled landlock.AccessFSSet, rules []landlock.Rule) error {
	config := landlock.Config{HandledAccessFS: handled}
	if e.abi >= abiScopes {
		config.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	if e.abi >= abiUnixSockets {
		config.HandledAccessFS |= ll.AccessFSResolveUnix
	}
	// Best effort is for the control of devices, which came in version 5.
	ruleset, _, err := config.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return err
	} else if ruleset < 0 {
		return errors.New("the kernel has no Landlock")
	}
	defer unix.Close(ruleset)
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(ruleset, 0))
}
