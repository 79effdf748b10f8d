package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"acpd/internal/config"
)

// decodeJSON allows comments, trailing commas and an empty file. Its errors quote no value, which may be a key.
func decodeJSON[Shape any](path string, text []byte) (shape Shape, _ error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return shape, nil
	}
	err := json.Unmarshal(text, &shape)
	if syntax, broken := errors.AsType[*json.SyntaxError](err); broken && !strings.Contains(syntax.Error(), "depth") && nesting(text) < 10_000 {
		plain, looseErr := hujson.Standardize(append(bytes.Clone(text), '\n')) // which keeps every offset
		var line, column int
		if looseErr == nil {
			err = json.Unmarshal(plain, &shape)
		} else if n, _ := fmt.Sscanf(looseErr.Error(), "hujson: line %d, column %d", &line, &column); n == 2 {
			return shape, &config.Error{Path: path, Line: min(line, lineAt(text, len(bytes.TrimRight(text, " \t\n")))), Reason: notJSON}
		}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return shape, &config.Error{Path: path, Line: lineAt(text, int(wrong.Offset)), Reason: mistyped(wrong)}
	} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return shape, &config.Error{Path: path, Line: lineAt(text, int(syntax.Offset)), Reason: notJSON}
	} else if err != nil {
		return shape, fmt.Errorf("%s: %w", path, err)
	}
	return shape, nil
}

const notJSON = "it is not valid JSON; look for a missing comma, bracket or plain quote"

// nesting is no less than how deep JSON goes.
func nesting(text []byte) int { return bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{")) }

func mistyped(wrong *json.UnmarshalTypeError) string {
	what, want := cmp.Or(wrong.Field, "it"), "a number"
	switch wrong.Type.Kind() {
	case reflect.Slice:
		want = "a list"
	case reflect.Map, reflect.Struct:
		want = "an object"
	case reflect.String:
		want = "text in quotes"
	case reflect.Bool:
		want = "true or false"
	}
	return fmt.Sprintf("%.80s must be %s", what, want)
}

// decodePart decodes one value of a file, so that a mistake in it costs no other.
func decodePart[Shape any](part json.RawMessage) (shape Shape, _ error) {
	err := json.Unmarshal(part, &shape)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return shape, errors.New(mistyped(wrong))
	}
	return shape, err
}

func decodeTOML[Shape any](path string, text []byte) (shape Shape, _ error) {
	if err := config.CheckKeys(path, text, maxKeys); err != nil {
		return shape, err
	}
	err := toml.Unmarshal(text, &shape)
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := broken.Position()
		return shape, &config.Error{Path: path, Line: line, Reason: config.Explain(broken, text)}
	} else if err != nil {
		return shape, fmt.Errorf("%s: %w", path, err)
	}
	return shape, nil
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}

// lineWith returns the first line that holds some text, in quotes or not, or else 1.
func lineWith(text []byte, part string) int {
	quoted, _ := json.Marshal(part) // text cannot fail
	if at := bytes.Index(text, quoted); at >= 0 {
		return lineAt(text, at)
	}
	return lineAt(text, bytes.Index(text, []byte(part)))
}

// oneOrMany is a list that may be written as its only item.
type oneOrMany[T any] []T

// UnmarshalJSONFrom reads from the file's own decoder, so that an error has the item's full path and offset.
func (list *oneOrMany[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind == '[' || kind == 'n' {
		return jsonv2.UnmarshalDecode(decoder, (*[]T)(list))
	}
	*list = make([]T, 1)
	return jsonv2.UnmarshalDecode(decoder, &(*list)[0])
}
