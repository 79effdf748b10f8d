package sampler

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"maps"
	"slices"
)

// marshal treats raw JSON as the transcript does, compacting it and escaping
// nothing, so a schema gives the same bytes before and after it was stored.
func marshal[T any](v T) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// raw is [marshal] for values that cannot fail.
func raw[T any](v T) json.RawMessage {
	data, _ := marshal(v)
	return data
}

// object is a JSON object of unknown shape that keeps its order, which a model
// reads meaning into and a cache depends on.
type object []member

type member struct {
	name  string
	value json.RawMessage
}

// parseObject returns false if data is anything but an object.
func parseObject(data []byte) (object, bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return nil, false
	}
	var o object
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, false
		}
		end := int(decoder.InputOffset())
		o = append(o, member{name, data[end-len(value) : end : end]})
	}
	return o, true
}

func (o object) index(name string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.name == name })
}

// get returns a member's value, or nil.
func (o object) get(name string) json.RawMessage {
	if i := o.index(name); i >= 0 {
		return o[i].value
	}
	return nil
}

// field returns a member's value, or the zero value if it is absent or of another type.
func field[T any](o object, name string) T {
	var value, zero T
	if data := o.get(name); data == nil || json.Unmarshal(data, &value) != nil {
		return zero
	}
	return value
}

func (o *object) set(name string, value json.RawMessage) {
	if i := o.index(name); i >= 0 {
		(*o)[i].value = value
	} else {
		*o = append(*o, member{name, value})
	}
}

func (o *object) remove(names ...string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return slices.Contains(names, m.name) })
}

func (o object) json() json.RawMessage {
	size := len("{}")
	for _, m := range o {
		size += len(`"":,`) + len(m.name) + len(m.value)
	}
	data := append(make([]byte, 0, size), '{')
	for i, m := range o {
		if i > 0 {
			data = append(data, ',')
		}
		data, _ = jsontext.AppendQuote(data, m.name) // which replaces what is not UTF-8
		data = append(append(data, ':'), m.value...)
	}
	return append(data, '}')
}

// withExtras lays a connection's extra fields over a request's body.
func withExtras(body []byte, extras map[string]json.RawMessage) ([]byte, error) {
	if len(extras) == 0 {
		return body, nil
	}
	var patch object
	for _, name := range slices.Sorted(maps.Keys(extras)) {
		value, err := marshal(extras[name])
		if err != nil {
			return nil, err
		}
		patch = append(patch, member{name, value})
	}
	return mergePatch(body, patch), nil
}

// mergePatch is RFC 7386: null removes, objects merge, and all else replaces.
// New members go first, so that a request still ends with its history.
func mergePatch(target json.RawMessage, patch object) json.RawMessage {
	merged, _ := parseObject(target)
	var added object
	for _, m := range patch {
		if inner, ok := parseObject(m.value); ok {
			m.value = mergePatch(merged.get(m.name), inner)
		}
		switch {
		case string(m.value) == "null":
			merged.remove(m.name)
		case merged.index(m.name) >= 0:
			merged.set(m.name, m.value)
		default:
			added = append(added, m)
		}
	}
	return append(added, merged...).json()
}
