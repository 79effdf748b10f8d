package shape

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// DescribeTypeError words a [json.UnmarshalTypeError] in JSON's terms instead of Go's.
// It names the innermost object key, or rootName if the top-level value has the wrong type.
// It returns false if err is another kind of error.
func DescribeTypeError(err error, rootName string) (string, bool) {
	typeError, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return "", false
	}
	// A string is the right type for bytes, so the cause is what the caller needs.
	if corrupt, ok := errors.AsType[base64.CorruptInputError](typeError.Err); ok {
		return corrupt.Error(), true
	}
	path := strings.Split(typeError.Field, ".")
	keys := slices.DeleteFunc(slices.Clone(path), isArrayIndex)
	name := rootName
	if len(keys) > 0 {
		name = cmp.Or(keys[len(keys)-1], rootName)
	}
	if isArrayIndex(path[len(path)-1]) {
		name = "an item of " + name
	}
	return fmt.Sprintf("%.80s cannot be a JSON %.40s", name, typeError.Value), true
}

func isArrayIndex(token string) bool {
	return token != "" && strings.Trim(token, "0123456789") == ""
}
