package persist

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
)

// pageSize is how many sessions one call of List returns.
const pageSize = 50

// index is the catalogue's layout, within one transaction.
type index struct {
	// summaries maps the id of each session that has had a prompt to its Summary.
	summaries *bbolt.Bucket
	// recent maps directory, NUL and position to an id. Each session is
	// there twice: under its directory, and under the empty one for "any".
	recent *bbolt.Bucket
}

func findIndex(tx *bbolt.Tx) (ix index, ok bool) {
	ix = index{tx.Bucket([]byte("summaries")), tx.Bucket([]byte("recent"))}
	return ix, ix.summaries != nil && ix.recent != nil
}

func makeIndex(tx *bbolt.Tx) (index, error) {
	summaries, err1 := tx.CreateBucketIfNotExists([]byte("summaries"))
	recent, err2 := tx.CreateBucketIfNotExists([]byte("recent"))
	return index{summaries, recent}, errors.Join(err1, err2)
}

// position sorts the latest session first. It begins with ageDigits hex digits.
func position(s Summary) string {
	return fmt.Sprintf("%0*x%s", ageDigits, math.MaxInt64-s.Updated.UnixMicro(), s.ID)
}

const ageDigits = 16

func recentKey(dir, position string) []byte { return []byte(dir + "\x00" + position) }

// parseCursor returns the position that a page ended at.
func parseCursor(cursor string) (position string, err error) {
	if cursor == "" {
		return "", nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(decoded) <= ageDigits {
		return "", ErrBadCursor
	}
	if _, err := strconv.ParseUint(string(decoded[:ageDigits]), 16, 64); err != nil {
		return "", ErrBadCursor
	}
	return string(decoded), nil
}

func (ix index) get(id []byte) (s Summary, err error) {
	if err := json.Unmarshal(ix.summaries.Get(id), &s); err != nil {
		return s, damaged(ix.summaries.Tx().DB().Path(), err)
	}
	return s, nil
}

func cursorAfter(s Summary) string { return base64.RawURLEncoding.EncodeToString([]byte(position(s))) }

// revision numbers the transactions that have written, this one included.
func (ix index) revision() int { return ix.summaries.Tx().ID() }

// swept is when the index was last compared with every session.
func (ix index) swept() time.Time { return time.Unix(int64(ix.summaries.Sequence()), 0) }

// apply also takes whether the index has lost writes, so that the next listing still sweeps.
func (ix index) apply(c change, stale bool) (err error) {
	if c.swept {
		err = ix.summaries.SetSequence(uint64(time.Now().Unix()))
	} else if stale {
		err = ix.summaries.SetSequence(0)
	}
	// In order, as bbolt moves all later keys of a page for each new one, and splits pages only as it commits.
	for _, id := range slices.Sorted(maps.Keys(c.put)) {
		err = errors.Join(err, ix.put(c.put[id]))
	}
	for _, id := range c.remove {
		err = errors.Join(err, ix.remove(id))
	}
	return err
}

func (ix index) put(s Summary) error {
	id := []byte(s.ID)
	if old, err := ix.get(id); err == nil && old.Updated.After(s.Updated) {
		return nil // the session's owner wrote it while we were reading the session
	}
	value, err := json.Marshal(s)
	if err := errors.Join(err, ix.remove(s.ID), ix.summaries.Put(id, value)); err != nil {
		return err
	}
	return errors.Join(ix.recent.Put(recentKey("", position(s)), id), ix.recent.Put(recentKey(s.RealDir, position(s)), id))
}

func (ix index) remove(id string) error {
	if ix.summaries.Get([]byte(id)) == nil {
		return nil
	}
	s, err := ix.get([]byte(id))
	if err != nil {
		return err
	}
	return errors.Join(
		ix.recent.Delete(recentKey("", position(s))),
		ix.recent.Delete(recentKey(s.RealDir, position(s))),
		ix.summaries.Delete([]byte(id)))
}

func (ix index) ids() map[string]bool {
	ids := map[string]bool{}
	cursor := ix.summaries.Cursor()
	for id, _ := cursor.First(); id != nil; id, _ = cursor.Next() {
		ids[string(id)] = true
	}
	return ids
}

// after passes a directory's sessions to visit, from a position on, until that returns false.
func (ix index) after(dir, position string, visit func(Summary) (more bool)) error {
	prefix, cursor := recentKey(dir, ""), ix.recent.Cursor()
	for key, id := cursor.Seek(recentKey(dir, position+"\x00")); bytes.HasPrefix(key, prefix); key, id = cursor.Next() {
		if s, err := ix.get(id); err != nil || !visit(s) {
			return err
		}
	}
	return nil
}

// eachDir passes every session to visit, by directory and within that the latest first.
func (ix index) eachDir(visit func(dir string, id []byte) error) error {
	cursor := ix.recent.Cursor()
	for key, id := cursor.Seek([]byte{1}); key != nil; key, id = cursor.Next() {
		dir, _, _ := bytes.Cut(key, []byte{0})
		if err := visit(string(dir), id); err != nil {
			return err
		}
	}
	return nil
}
