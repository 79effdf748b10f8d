package persist

import (
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"go.etcd.io/bbolt"
)

// repair gives a damaged session, whose lock the caller holds, a sound database.
// The old files stay in place until one rename, so after a crash it starts over.
func (f folder) repair() error {
	s, err := f.salvage()
	if err != nil {
		return err
	}
	var copies []string
	for _, file := range []struct {
		path string
		data []byte
	}{{f.database(), s.database}, {f.journal(), s.journal}} {
		if len(file.data) == 0 || file.path == f.journal() && !s.frayed {
			continue
		}
		copies = append(copies, fmt.Sprintf("%s.damaged-%08x", file.path, crc32.ChecksumIEEE(file.data)))
		if err := writeWhole(copies[len(copies)-1], file.data); err != nil {
			return err
		}
	}
	opening := "This session's file " + f.database() + " was missing or empty."
	if len(copies) > 0 {
		opening = "This session was damaged. What was stored of it is set aside as " + strings.Join(copies, " and ") + "."
	}
	if err := writeWhole(f.notice(), []byte(s.conclude(opening))); err != nil {
		return err
	}
	if err := create(f.database(), func(db *bbolt.DB) error { return db.Update(func(tx *bbolt.Tx) error { return putRecords(tx, s.log) }) }); err != nil {
		return err
	}
	return os.WriteFile(f.journal(), nil, 0o600) // if a crash comes first, its lines are skipped by their numbers
}

// Notice returns what the user of a session has yet to be told of its files, if anything.
func (s *Store) Notice(id string) string {
	dir, err := s.folder(id)
	if err != nil {
		return ""
	}
	text, _ := os.ReadFile(dir.notice())
	return string(text)
}

// SetNotice replaces that, for the session's owner. It is emptied once the user has been told.
func (s *Store) SetNotice(id, text string) error {
	dir, err := s.folder(id)
	if err != nil {
		return err
	} else if text == "" {
		return os.RemoveAll(dir.notice())
	}
	return writeWhole(dir.notice(), []byte(text))
}
