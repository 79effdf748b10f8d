package persist

import (
	"bytes"
	"errors"
	"os"

	"acpd/event"
)

// journal is a plain file of the events that are not yet in the database.
type journal struct {
	path string
	file *os.File // opened by the first write
	// size is where the last whole line ends. If ragged is set, the file may
	// go on after it, with the start of a line that a crash or full disk cut off.
	size   int64
	ragged bool
}

// parse returns the events in the file's data. If the last line is not
// whole, nobody has seen it: an event is shown only after it is written.
func (j *journal) parse(data []byte) ([]Record, error) {
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	j.size, j.ragged = int64(len(whole)), len(whole) < len(data)
	var joined Joiner
	for line := range bytes.Lines(whole) {
		var e event.Event
		if err := e.UnmarshalJSON(line); errors.Is(err, event.ErrNewerFormat) {
			return nil, err
		} else if err != nil {
			return nil, damaged(j.path, "a line cannot be read")
		}
		joined.Add(Record{Event: e, Line: line})
	}
	return joined.Take(), nil
}

func (j *journal) append(e event.Event) error {
	line, err := encodeLine(e)
	if err != nil {
		return err
	}
	if err := j.trim(); err != nil {
		return err
	}
	if _, err := j.file.WriteAt(line, j.size); err != nil {
		j.ragged = true
		return err
	}
	j.size += int64(len(line))
	return nil
}

// clear empties the journal after a commit. If that fails, the next append
// tries again, and until then a reader skips the lines by their numbers.
func (j *journal) clear() {
	j.size, j.ragged = 0, true
	_ = j.trim()
}

// trim leaves the file open, and ending at size.
func (j *journal) trim() (err error) {
	if j.file == nil {
		if j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
	}
	if j.ragged {
		err = j.file.Truncate(j.size)
		j.ragged = err != nil
	}
	return err
}

func (j *journal) close() error {
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}
