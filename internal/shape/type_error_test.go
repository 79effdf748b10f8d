package shape

import (
	"encoding/json"
	"testing"
)

func TestDescribeTypeError(t *testing.T) {
	for input, expected := range map[string]string{
		`[]`:                          "params cannot be a JSON array",
		`{"blocks":[7]}`:              "an item of blocks cannot be a JSON number",
		`{"blocks":[{"text":true}]}`:  "text cannot be a JSON bool",
		`{"blocks":[{"data":"ab!"}]}`: "illegal base64 data at input byte 2",
	} {
		var params struct {
			Blocks []struct {
				Text string
				Data []byte
			}
		}
		if actual, _ := DescribeTypeError(json.Unmarshal([]byte(input), &params), "params"); actual != expected {
			t.Errorf("%s: got %q, expected %q", input, actual, expected)
		}
	}
}
