package doctor

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

// othersMay finds nothing: a mode says nothing of a file's access list.
func othersMay(fs.FileInfo) fs.FileMode { return 0 }

// mayWrite asks, without writing, whether files can be made in dir.
func mayWrite(dir string) error {
	const (
		addFile  = windows.FILE_WRITE_DATA // as it is called for a directory
		shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	)
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, addFile, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return err
	}
	return windows.CloseHandle(handle)
}
