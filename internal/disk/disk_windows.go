package disk

import "golang.org/x/sys/windows"

// Free returns how many bytes this user may still write to the disk that holds dir.
func Free(dir string) (bytes float64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return float64(free), err
}
