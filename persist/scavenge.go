package persist

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"

	"acpd/event"
)

// scavenge finds the records in the bytes of a database, whatever has become of
// its structure. bbolt stores a value in one piece, right behind its key, and a
// key holds its value's checksum. It begins with zeros, which no JSON holds.
func scavenge(data []byte, found map[uint64]Record) error {
	const keySize = 12
	for at := keySize; at < len(data); at++ {
		if data[at] != '{' || binary.BigEndian.Uint32(data[at-keySize:]) != 0 {
			continue
		}
		key, line := data[at-keySize:at], data[at:]
		line = line[:bytes.IndexAny(line, "\n\x00")+1]
		if len(line) == 0 || crc32.ChecksumIEEE(line) != binary.BigEndian.Uint32(key[8:]) {
			continue
		}
		var e event.Event
		if err := e.UnmarshalJSON(line); errors.Is(err, event.ErrNewerFormat) {
			return err
		} else if err != nil || e.Seq != binary.BigEndian.Uint64(key) {
			continue
		}
		// Freed pages hold copies, and those of a commit that failed may hold another event.
		if other, ok := found[e.Seq]; !ok || !e.Time.Before(other.Event.Time) {
			found[e.Seq] = Record{Event: e, Line: line}
		}
		at += len(line) - 1
	}
	return nil
}

// scavengeJournal adds the journal's whole lines to those of the database, and
// reports whether there were others. Lines have no checksum, so it doubts a number that jumps.
func scavengeJournal(data []byte, found map[uint64]Record) (skipped bool, err error) {
	const shortestLine = 40  // bytes
	const furthest = 1 << 20 // beyond what is left of the database
	var joined Joiner
	var last event.Event
	room := uint64(len(found)) + furthest
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		start := 0
		if !json.Valid(line) { // damage may have taken the newline before a good one
			start = max(bytes.LastIndex(line, []byte(`{"v":`)), 0)
		}
		room, skipped = room+uint64(start)/shortestLine, skipped || start > 0
		var e event.Event
		err := e.UnmarshalJSON(line[start:])
		if errors.Is(err, event.ErrNewerFormat) {
			return false, err
		}
		if err != nil || e.Seq < last.Seq || e.Seq > last.Seq+room || e.Seq == last.Seq && !event.Continues(last.Body, e.Body) {
			room, skipped = room+uint64(len(line))/shortestLine+1, true
			continue
		}
		joined.Add(Record{Event: e, Line: line[start:]})
		last, room = e, 1
	}
	for _, r := range joined.Take() {
		if _, committed := found[r.Event.Seq]; !committed {
			found[r.Event.Seq] = r
		}
	}
	return skipped, nil
}
