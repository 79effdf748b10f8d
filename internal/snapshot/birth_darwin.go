package snapshot

import "golang.org/x/sys/unix"

func birth(path string) int64 {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return 0
	}
	return max(st.Btim.Nano(), 0)
}
