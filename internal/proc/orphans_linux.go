package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process, not init, the parent of any descendant
// whose own parent dies. Neither setsid nor a double fork then leaves the tree.
func adoptOrphans() {
	// Where an emulator refuses, the program's process group is still ended.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// descendantGroups returns the process groups of this process's descendants.
func descendantGroups(program int) []int {
	// A /proc from another PID namespace would name the wrong processes.
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return []int{program}
	}
	children := childrenByParent()
	var groups []int
	for queue := []int{os.Getpid()}; len(queue) > 0; queue = queue[1:] {
		for _, child := range children[queue[0]] {
			queue, groups = append(queue, child.pid), append(groups, child.group)
		}
		delete(children, queue[0]) // the listing is no snapshot, so it could hold a cycle
	}
	if len(groups) == 0 {
		return []int{program}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

type child struct{ pid, group int }

func childrenByParent() map[int][]child {
	children := map[int][]child{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The name comes first, in parentheses, and may itself hold anything.
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		var state string
		var parent, group int
		if _, err := fmt.Sscan(string(afterName), &state, &parent, &group); err == nil {
			children[parent] = append(children[parent], child{pid, group})
		}
	}
	return children
}
