//go:build !linux && !darwin && !windows

package snapshot

func birth(string) int64 { return 0 }
