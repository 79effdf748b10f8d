package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"acpd/internal/disk"
	"acpd/internal/proc"
)

// bubblewrap gives a command its own view of files, processes and the network.
//
// It gets neither --die-with-parent, which would cut short the grace after
// SIGTERM, nor --new-session: package proc sees to both.
type bubblewrap struct {
	path, acpd string
	abi        int // of Landlock, which closes sockets where it can
}

// findBubblewrap passes over any that a confined command could have put in place.
func findBubblewrap(writable []string) string {
	for _, dir := range environ(os.Environ()).searchPath() {
		place := resolve(filepath.Join(dir, "bwrap"))
		planted := slices.ContainsFunc(append(place.links, place.path), func(path string) bool { return anyHolds(writable, path) })
		if !planted && isProgram(place.path) {
			return place.path
		}
	}
	return ""
}

func (bubblewrap) name() string      { return "bubblewrap" }
func (b bubblewrap) program() string { return b.path }

func (b bubblewrap) wrap(cmd proc.Command, l layout) (proc.Command, error) {
	if b.path == "" {
		return cmd, errors.New("bwrap is not installed")
	}
	args := []string{b.path, "--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"}
	if !l.network {
		args = append(args, "--unshare-net") // which leaves it a loopback interface of its own
	}
	args = append(args, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")

	cmd.Placeholders = l.prepareMounts()
	if slices.ContainsFunc(cmd.Placeholders, func(path string) bool { return filepath.Base(path) == ".git" }) {
		// go would take the empty folder for a broken repository, and refuse to build.
		cmd.Env = environ(cmd.Env).with("GOFLAGS", strings.TrimSpace("-buildvcs=false "+goSetting(cmd.Env, "GOFLAGS")))
	}
	visible := func(string) bool { return true }
	if l.replacesTmp() {
		kept := l.keptFromTmp(cmd)
		visible = func(path string) bool { return !disk.Within("/tmp", path) || anyHolds(kept, path) }
		args = append(args, "--bind", l.temp, "/tmp")
		for _, path := range kept {
			args = append(args, "--ro-bind", path, path)
		}
	}
	args = append(args, l.mounts(cmd.Placeholders)...)
	if b.abi < abiUnixSockets {
		for _, socket := range hostSockets(cmd.Env) {
			if visible(socket) && l.at(socket) != hidden {
				args = append(args, "--ro-bind", os.DevNull, socket)
			}
		}
	}

	// acpd goes in as an open file, since an upgrade may have taken its path.
	acpd, err := exec.LookPath(b.acpd)
	if err == nil {
		cmd.Extra, err = os.Open(acpd)
	}
	inside := entry{backend: b.name(), abi: b.abi, command: cmd.Args}
	cmd.Args = slices.Concat(args, []string{"--chdir", cmd.Dir, "--", "/proc/self/fd/3"}, inside.args())
	return cmd, err
}

// prepareMounts adds the rules that keep protected paths in place. A mount
// needs something to stand on, so it returns the directories to make for those that are missing.
func (l layout) prepareMounts() (placeholders []string) {
	for _, path := range l.paths() {
		if l.rules[path] != readOnly || l.at(filepath.Dir(path)) != writable {
			continue
		}
		for !exists(filepath.Dir(path)) {
			path = filepath.Dir(path)
		}
		switch parent := filepath.Dir(path); {
		case isVacant(path) && unix.Access(parent, unix.W_OK) == nil && isDir(parent):
			l.rules[path], placeholders = readOnly, append(placeholders, path)
		case !exists(path): // the command might make room for it
			l.freeze(parent, nil)
		}
	}
	for _, dir := range l.movable() {
		l.rules[dir] = writable // a mount point cannot be renamed
	}
	return placeholders
}

// isVacant also counts an empty directory, which may be another command's placeholder.
func isVacant(path string) bool {
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return errors.Is(err, os.ErrNotExist)
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(1)
	return len(names) == 0
}

func (l layout) mounts(placeholders []string) (args []string) {
	var last []string
	for _, path := range l.paths() {
		switch a := l.rules[path]; {
		case !exists(path) && !slices.Contains(placeholders, path):
		case a == writable && disk.Within("/dev", path):
			args = append(args, "--dev-bind", path, path)
		case a == writable:
			args = append(args, "--bind", path, path)
		case a == hidden && isDir(path):
			args, last = append(args, "--perms", "0555", "--tmpfs", path), append(last, "--remount-ro", path)
		case a == hidden && slices.Contains(l.emptied, path):
			args = append(args, "--dev-bind", os.DevNull, path)
		case a == hidden:
			args = append(args, "--ro-bind", os.DevNull, path) // as a device there, it cannot be opened
		case l.at(filepath.Dir(path)) != readOnly || disk.Within("/dev", path):
			args = append(args, "--ro-bind", path, path)
		}
	}
	return append(args, last...)
}

// keptFromTmp lists the entries of the host's /tmp that a command cannot do
// without, such as the checkout that holds its workspace.
func (l layout) keptFromTmp(cmd proc.Command) (kept []string) {
	env := environ(cmd.Env)
	for _, needed := range slices.Concat(l.paths(), env.searchPath(), []string{cmd.Dir, cmd.Args[0], env.get("HOME")}) {
		place := resolve(needed)
		for _, path := range append(place.links, place.path) {
			chain := append(ancestors(path), path)
			if len(chain) < 3 || chain[1] != "/tmp" || !exists(chain[2]) || slices.Contains(kept, chain[2]) {
				continue
			}
			// bwrap would follow a link that an earlier command had left at the mount point.
			standIn := filepath.Join(l.temp, filepath.Base(chain[2]))
			if _, err := os.Readlink(standIn); err == nil {
				_ = os.Remove(standIn)
			}
			if target, err := os.Readlink(chain[2]); err == nil {
				_ = os.Symlink(target, standIn)
			} else {
				kept = append(kept, chain[2])
			}
		}
	}
	return kept
}

func (b bubblewrap) protection() Protection {
	p := Protection{
		Paths:   pathLimits + "Its /tmp is shared only with other confined commands.",
		Network: "It has no network but a loopback of its own: it reaches only servers that it starts, and nothing else reaches them.",
		Holes:   "It can read almost any other file, and change build caches and project files that later run unconfined.",
	}
	if b.abi < abiUnixSockets {
		p.Holes += " On this kernel it can connect to a Unix socket that appears after it has started."
	}
	return p
}

func (bubblewrap) forbids(line string, l layout) bool {
	if mentions(line, "read-only file system", "erofs", "device or resource busy", "no new privileges") {
		return true
	}
	if mentions(line, ".sock", "unix:", "dial unix", "agent") && mentions(line, "permission denied", "eacces", "connection refused") {
		return true
	}
	return mentions(line, "permission denied", "eacces") && slices.ContainsFunc(l.paths(), func(path string) bool {
		return l.rules[path] == hidden && strings.Contains(line, strings.ToLower(filepath.Base(path)))
	})
}
