package shell

import (
	"fmt"
	"os"
)

// spillLimit keeps a command that prints for ever from filling the disk.
const spillLimit = 1 << 30

// spill is the copy on disk of output that the model does not get whole. The
// file is created by the first write.
type spill struct {
	dir   string
	limit int64

	file    *os.File
	offered int64
	err     error
}

func (s *spill) write(p []byte) {
	room := s.limit - s.offered
	s.offered += int64(len(p))
	if s.file == nil && s.err == nil {
		s.file, s.err = createPrivate(s.dir, "shell-*.log")
	}
	if s.err != nil || room <= 0 {
		return
	}
	if _, s.err = s.file.Write(p[:min(int64(len(p)), room)]); s.err != nil {
		s.discard()
	}
}

// discard gives the space back at once: on a full disk, the session's log needs it more.
func (s *spill) discard() {
	s.file.Close()
	_ = os.Remove(s.file.Name())
}

// close returns a sentence on where to find the output.
func (s *spill) close() string {
	if s.err == nil {
		if s.err = s.file.Close(); s.err != nil {
			s.discard()
		}
	}
	switch {
	case s.err != nil:
		return fmt.Sprintf("The whole output could not be saved: %v", s.err)
	case s.offered > s.limit:
		return fmt.Sprintf("Only the first %d MiB, the most that is saved, are in %s", s.limit>>20, s.file.Name())
	}
	return "The whole output is in " + s.file.Name()
}

// createPrivate creates a new file that only the user can read.
func createPrivate(dir, pattern string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, pattern)
}
