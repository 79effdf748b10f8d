package headless

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// hasProducer reports whether a command of a shell pipeline writes to pipe. It returns
// false if an ancestor process holds the write end, as a CI runner or a parent program does.
func hasProducer(_ context.Context, pipe *os.File) bool {
	var name string
	if raw, err := pipe.SyscallConn(); err == nil { // File.Fd would change the blocking mode
		_ = raw.Control(func(fd uintptr) { name, _ = os.Readlink("/proc/self/fd/" + strconv.Itoa(int(fd))) })
	}
	if name == "" {
		return false
	}
	for pid := os.Getppid(); pid > 0; pid = readParentID(pid) {
		if inspectDescriptors(strconv.Itoa(pid), name).writes {
			return false
		}
	}
	processes, _ := os.ReadDir("/proc") // the link above has shown that /proc is mounted
	if slices.ContainsFunc(processes, func(entry os.DirEntry) bool { return inspectDescriptors(entry.Name(), name).writes }) {
		return true
	}
	// The writer belongs to another user (sudo) or runs outside this container. A shell
	// that has built a pipeline keeps neither end, whereas an inherited stdin is the parent's too.
	parent := inspectDescriptors(strconv.Itoa(os.Getppid()), name)
	return parent.visible && !parent.reads
}

// descriptorUsage is how one process holds a pipe.
type descriptorUsage struct {
	// visible is false if the process's descriptors cannot be inspected.
	visible       bool
	reads, writes bool
}

// inspectDescriptors looks for the descriptors of process pid whose link target is name.
func inspectDescriptors(pid, name string) (usage descriptorUsage) {
	directory := filepath.Join("/proc", pid, "fd")
	entries, _ := os.ReadDir(directory) // an unreadable directory leaves usage.visible false
	for _, entry := range entries {
		target, err := os.Readlink(filepath.Join(directory, entry.Name()))
		if usage.visible = usage.visible || err == nil; target != name {
			continue
		}
		if info, err := entry.Info(); err == nil { // the link's permission bits are the descriptor's access mode
			usage.reads = usage.reads || info.Mode()&0o400 != 0
			usage.writes = usage.writes || info.Mode()&0o200 != 0
		}
	}
	return usage
}

// readParentID returns 0 if process pid has no visible parent.
func readParentID(pid int) int {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	field, _, _ := strings.Cut(rest, "\n")
	parent, _ := strconv.Atoi(strings.TrimSpace(field))
	return parent
}
