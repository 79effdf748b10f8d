package transcript

import (
	"encoding/json"
	"errors"
	"maps"

	"acpd/event"
	"acpd/persist"
)

// Amend gives a record another body of the same type. Fields that this release does not know stay.
func Amend(r *persist.Record, body event.Body) error {
	r.Event.Body = body
	known, err := persist.NewRecord(r.Event)
	if err != nil {
		return err
	}
	line, data, err1 := split(r.Line)
	knownLine, knownData, err2 := split(known.Line)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	maps.Copy(line, knownLine)
	maps.Copy(data, knownData)
	if len(line) == len(knownLine) && len(data) == len(knownData) { // so the fields can keep their usual order
		r.Line = known.Line
		return nil
	}
	line["data"], err1 = json.Marshal(data)
	r.Line, err2 = json.Marshal(line)
	r.Line = append(r.Line, '\n')
	return errors.Join(err1, err2)
}

type object map[string]json.RawMessage

func split(encoded []byte) (line, data object, _ error) {
	if err := json.Unmarshal(encoded, &line); err != nil {
		return nil, nil, err
	}
	err := json.Unmarshal(line["data"], &data)
	if data == nil {
		data = object{}
	}
	return line, data, err
}
