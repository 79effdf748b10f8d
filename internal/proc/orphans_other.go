//go:build unix && !linux

package proc

// adoptOrphans does nothing: here orphans always go to init.
func adoptOrphans() {}

// descendantGroups returns the one process group that is known to be the command's.
func descendantGroups(program int) []int { return []int{program} }
