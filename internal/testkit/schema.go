package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"acpd/internal/testkit/need"
)

const (
	schemaFile   = "acp/schema/v1/schema.json"
	unstableFile = "schema.unstable.json" // beside it
)

// schema is ACP's, rearranged. Its own top level accepts nearly anything, so
// this one has a property for each method's params, and one for its result.
type schema struct{ resolved *jsonschema.Resolved }

// compiledSchema is shared because compiling takes longer than most scripts.
var compiledSchema = sync.OnceValues(func() (*schema, error) {
	path, _ := need.FindData(schemaFile)
	return compileSchema(path)
})

// findSchema returns nil if the schema is absent, and tests may do without it.
func findSchema(t testing.TB) *schema {
	t.Helper()
	if _, ok := need.FindData(schemaFile); !ok && os.Getenv("ACPD_TEST_STRICT") == "" {
		return nil
	}
	need.Data(t, schemaFile)
	s, err := compiledSchema()
	check(t, err)
	return s
}

func readSchema(path string) (published jsonschema.Schema, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return published, err
	}
	if err := json.Unmarshal(data, &published); err != nil {
		return published, fmt.Errorf("%s: %w", path, err)
	}
	return published, nil
}

// addFork takes forks and cursors from the unstable schema. Nothing else of that may be sent.
func addFork(stable, unstable map[string]*jsonschema.Schema) {
	for name, def := range unstable {
		if stable[name] == nil && (strings.Contains(name, "Cursor") || name == "ForkSessionResponse" || name == "SessionForkCapabilities") {
			stable[name] = def
		}
	}
	stable["SessionCapabilities"].Properties["fork"] = unstable["SessionCapabilities"].Properties["fork"]
	for _, kind := range unstable["SessionUpdate"].OneOf {
		if len(kind.AllOf) > 0 && kind.AllOf[0].Ref == "#/$defs/CursorUpdate" {
			stable["SessionUpdate"].OneOf = append(stable["SessionUpdate"].OneOf, kind)
		}
	}
}

func compileSchema(path string) (*schema, error) {
	published, err1 := readSchema(path)
	unstable, err2 := readSchema(filepath.Join(filepath.Dir(path), unstableFile))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	addFork(published.Defs, unstable.Defs)
	root := &jsonschema.Schema{Defs: published.Defs, Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing()}
	for name, def := range published.Defs {
		forbidInventions(def)
		method, _ := def.Extra["x-method"].(string)
		isResult, agentHandles := strings.HasSuffix(name, "Response"), def.Extra["x-side"] == "agent"
		if method != "" && isResult == agentHandles { // so the agent sends it
			root.Properties[partName(method, isResult)] = &jsonschema.Schema{Ref: "#/$defs/" + name, UnevaluatedProperties: nothing()}
		}
	}
	resolved, err := root.Resolve(nil)
	return &schema{resolved}, err
}

// forbidInventions has every object below s reject fields that ACP does not
// define. That must be said where a type is used, and not in its definition,
// which may be one of several that make up the object.
func forbidInventions(s *jsonschema.Schema) {
	for _, branch := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf) {
		forbidInventions(branch)
	}
	uses := []*jsonschema.Schema{s.Items}
	for _, property := range s.Properties {
		uses = append(uses, property)
	}
	for _, use := range uses {
		if use == nil {
			continue
		}
		forbidInventions(use)
		// What names no type, such as _meta and rawInput, is free.
		if use.Ref != "" || len(use.AllOf)+len(use.AnyOf)+len(use.OneOf) > 0 {
			use.UnevaluatedProperties = nothing()
		}
	}
}

func nothing() *jsonschema.Schema { return &jsonschema.Schema{Not: &jsonschema.Schema{}} }

func partName(method string, isResult bool) string {
	if isResult {
		return "result of " + method
	}
	return "params of " + method
}

func (s *schema) check(m Message) error {
	switch {
	case m.Error != nil:
		return nil // its type here is as strict as the schema's
	case strings.HasPrefix(m.Method, "_"):
		return nil // an extension's shape is its own
	case m.Result != nil:
		return s.resolved.Validate(object{partName(m.Method, true): m.Result})
	}
	return s.resolved.Validate(object{partName(m.Method, false): m.Params})
}
