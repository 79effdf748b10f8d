package sampler

import (
	"encoding/json"
	"slices"
	"strings"

	"acpd/event"
)

// function is a tool as both of OpenAI's dialects describe it.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// functionOf returns a tool in a form that the provider takes, since one that
// it does not fails the whole request. That may loosen the schema: the tool
// itself still checks arguments against the real one.
func functionOf(spec event.ToolSpec, p profile) function {
	schema, _ := adaptSchema(spec.Schema, p)
	if p.simpleSchemas && !hasProperties(schema) { // Gemini may reject an object without properties
		return function{Name: spec.Name, Description: spec.Description}
	}
	return function{spec.Name, spec.Description, schema.json()}
}

// adaptSchema returns the schema to send, and the values that it declares as strings of JSON.
func adaptSchema(original json.RawMessage, p profile) (object, *encodedValues) {
	schema, _ := parseObject(original)
	s := simplifier{root: original}
	schema = s.objectRoot(schema)
	if !p.simpleSchemas {
		return schema, nil
	}
	simple, encoded := s.simplify(schema, 0)
	if encoded == nil || !encoded.isEncoded {
		return simple, encoded
	}
	root := object{{"type", raw("object")}, {"properties", object{}.json()}}
	if !allowsUnnamedProperties(schema) {
		return root, nil // the tool has no arguments
	}
	root.set("properties", object{{wrapperProperty, simple.json()}}.json())
	return root, encoded
}

func hasProperties(schema object) bool {
	properties, _ := parseObject(schema.get("properties"))
	return len(properties) > 0
}

// allowsUnnamedProperties reports whether schema explicitly allows members that "properties" does not list.
func allowsUnnamedProperties(schema object) bool {
	additional := schema.get("additionalProperties")
	return additional != nil && string(additional) != "false" || schema.get("patternProperties") != nil
}

// describeAsJSONString returns the string schema that replaces schema, whose type is kind.
func describeAsJSONString(schema object, kind string) object {
	description := field[string](schema, "description") + " A JSON " + kind + ", encoded as a string."
	if values, _ := parseObject(schema.get("additionalProperties")); len(values) > 0 {
		description += " Each value has the schema " + string(raw(values.json())) + "."
	}
	return object{{"type", raw("string")}, {"description", raw(strings.TrimSpace(description))}}
}

// simplifier rewrites one tool's schema.
type simplifier struct {
	root json.RawMessage
	// expanded counts the references that were written out, which can multiply.
	expanded int
}

const maxSchemaDepth, maxExpansions = 8, 200

// objectRoot makes the root a plain object, as OpenAI and Anthropic demand. A
// choice between objects becomes one that has the properties of all.
func (s *simplifier) objectRoot(schema object) object {
	schema = s.flatten(schema)
	for _, choice := range []string{"anyOf", "oneOf"} {
		for _, branch := range field[[]json.RawMessage](schema, choice) {
			option, _ := parseObject(branch)
			option = s.flatten(option)
			option.remove("required", "additionalProperties")
			schema = combine(schema, option)
		}
	}
	schema.remove("anyOf", "oneOf", "allOf")
	schema.set("type", json.RawMessage(`"object"`))
	if schema.get("properties") == nil {
		schema.set("properties", object{}.json())
	}
	return schema
}

// flatten writes a schema's own $ref and allOf out in place.
func (s *simplifier) flatten(schema object) object {
	parts := field[[]json.RawMessage](schema, "allOf")
	if path, local := strings.CutPrefix(field[string](schema, "$ref"), "#"); local && s.expanded < maxExpansions {
		s.expanded++
		target := s.root
		for _, name := range strings.Split(path, "/")[1:] {
			parent, _ := parseObject(target)
			target = parent.get(strings.NewReplacer("~1", "/", "~0", "~").Replace(name))
		}
		parts = append(parts, target)
	}
	schema.remove("$ref", "allOf")
	for _, part := range parts {
		inner, _ := parseObject(part)
		schema = combine(schema, s.flatten(inner))
	}
	return schema
}

// combine adds to a schema what only the other has.
func combine(schema, other object) object {
	for _, m := range other {
		switch {
		case schema.get(m.name) == nil:
			schema.set(m.name, m.value)
		case m.name == "required":
			names := append(field[[]string](schema, m.name), field[[]string](other, m.name)...)
			schema.set(m.name, raw(slices.Compact(slices.Sorted(slices.Values(names)))))
		case m.name == "properties":
			ours, _ := parseObject(schema.get(m.name))
			theirs, _ := parseObject(m.value)
			theirs = slices.DeleteFunc(theirs, func(p member) bool { return ours.get(p.name) != nil })
			schema.set(m.name, append(ours, theirs...).json())
		}
	}
	return schema
}

// simplify keeps what Gemini takes: one type for each value, with only the
// keywords of that type, and no references. Of a choice it keeps the first.
// A free-form object, and a container below maxSchemaDepth, become strings of JSON.
func (s *simplifier) simplify(schema object, depth int) (object, *encodedValues) {
	schema = s.flatten(schema)
	for _, branch := range append(field[[]json.RawMessage](schema, "anyOf"), field[[]json.RawMessage](schema, "oneOf")...) {
		if option, _ := parseObject(branch); field[string](option, "type") != "null" {
			schema = combine(schema, s.flatten(option))
			break
		}
	}
	kind := typeOf(schema)
	if kind == "object" && !hasProperties(schema) || depth >= maxSchemaDepth && (kind == "object" || kind == "array") {
		return describeAsJSONString(schema, kind), &encodedValues{isEncoded: true}
	}
	simple, encoded := object{{"type", raw(kind)}}, encodedValues{properties: map[string]*encodedValues{}}
	keep := func(names ...string) {
		for _, name := range names {
			if value := schema.get(name); value != nil {
				simple.set(name, value)
			}
		}
	}
	inner := func(data json.RawMessage) (json.RawMessage, *encodedValues) {
		child, _ := parseObject(data)
		simpleChild, encodedChild := s.simplify(child, depth+1)
		return simpleChild.json(), encodedChild
	}
	keep("description")
	switch kind {
	case "object":
		properties, _ := parseObject(schema.get("properties"))
		for i, p := range properties {
			value, encodedValue := inner(p.value)
			properties[i].value = value
			if encodedValue != nil {
				encoded.properties[p.name] = encodedValue
			}
		}
		simple.set("properties", properties.json())
		undefined := func(name string) bool { return properties.get(name) == nil }
		if required := slices.DeleteFunc(field[[]string](schema, "required"), undefined); len(required) > 0 {
			simple.set("required", raw(required))
		}
	case "array":
		items, encodedItems := inner(schema.get("items"))
		simple.set("items", items)
		encoded.items = encodedItems
		keep("minItems", "maxItems")
	case "string":
		values := append(field[[]string](schema, "enum"), field[string](schema, "const"))
		if values = slices.DeleteFunc(values, func(v string) bool { return v == "" }); len(values) > 0 {
			simple.set("enum", raw(values))
		}
	case "integer", "number":
		keep("minimum", "maximum")
	}
	if encoded.items == nil && len(encoded.properties) == 0 {
		return simple, nil
	}
	return simple, &encoded
}

// typeOf returns a schema's first type that is not null, or the one that it implies.
func typeOf(schema object) string {
	for _, kind := range append(field[[]string](schema, "type"), field[string](schema, "type")) {
		if kind != "" && kind != "null" {
			return kind
		}
	}
	switch {
	case schema.get("properties") != nil, allowsUnnamedProperties(schema):
		return "object"
	case schema.get("items") != nil:
		return "array"
	}
	return "string"
}
