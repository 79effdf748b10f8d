package textfile

import (
	"io/fs"
	"os"
	"syscall"
)

func mayWrite(path string) bool {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		file.Close()
	}
	return !os.IsPermission(err)
}

func hardLinked(path string, _ fs.FileInfo) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// inherit has no mode or owner to copy: a new file takes its folder's access list.
func inherit(*os.File, string, fs.FileInfo) error { return nil }
