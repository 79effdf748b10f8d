package setup

import "testing"

func TestDecodeJSONNamesTheFieldAndLineOfATypeError(t *testing.T) {
	type manifest struct {
		Skills oneOrMany[string] `json:"skills"`
	}
	for text, expected := range map[string]string{
		"{\n\n\"skills\": 7}":           "plugin.json:3: skills must be text in quotes",
		"{\n\"skills\": [\"a\",\n\n7]}": "plugin.json:4: skills.1 must be text in quotes",
	} {
		if _, err := decodeJSON[manifest]("plugin.json", []byte(text)); err == nil || err.Error() != expected {
			t.Errorf("%q: got %v, expected %q", text, err, expected)
		}
	}
}
