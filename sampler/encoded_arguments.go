package sampler

import (
	"cmp"
	"encoding/json"
	"slices"

	"acpd/event"
)

// wrapperProperty holds the arguments of a tool whose root schema is free-form.
const wrapperProperty = "arguments"

// encodedValues locates the values in a tool's arguments that a simplified
// schema declares as strings of JSON. Gemini may reject an object without
// properties, or fill it with nothing. A nil *encodedValues locates none.
type encodedValues struct {
	isEncoded  bool
	properties map[string]*encodedValues
	items      *encodedValues
}

// convert applies convertValue to each located value in data. It leaves data that does not fit the schema unchanged.
func (e *encodedValues) convert(data json.RawMessage, convertValue func(json.RawMessage) json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	switch {
	case e == nil:
	case e.isEncoded:
		return convertValue(data)
	case e.items != nil && json.Unmarshal(data, &items) == nil:
		for i, item := range items {
			items[i] = e.items.convert(item, convertValue)
		}
		return raw(items)
	default:
		if members, isObject := parseObject(data); isObject {
			for i, m := range members {
				members[i].value = e.properties[m.name].convert(m.value, convertValue)
			}
			return members.json()
		}
	}
	return data
}

func isContainer(data []byte) bool {
	kind := json.RawMessage(data).Kind()
	return (kind == '{' || kind == '[') && json.Valid(data)
}

func encodeValue(value json.RawMessage) json.RawMessage {
	if isContainer(value) {
		return raw(string(value))
	}
	return value
}

func decodeValue(value json.RawMessage) json.RawMessage {
	var text *string
	if json.Unmarshal(value, &text) == nil && text != nil {
		if decoded := []byte(cmp.Or(*text, "{}")); isContainer(decoded) {
			return decoded
		}
	}
	return value
}

// argumentCodec holds the encoded values of each tool that has any, by name.
type argumentCodec map[string]*encodedValues

func newArgumentCodec(tools []event.ToolSpec, p profile) argumentCodec {
	if !p.simpleSchemas {
		return nil
	}
	codec := argumentCodec{}
	for _, spec := range tools {
		if _, encoded := adaptSchema(spec.Schema, p); encoded != nil {
			codec[spec.Name] = encoded
		}
	}
	return codec
}

// decodeCalls rewrites, in place, the arguments that the model wrote to fit each tool's own schema.
func (c argumentCodec) decodeCalls(calls []event.Call) {
	for i, call := range calls {
		encoded, arguments := c[call.Name], json.RawMessage(call.Arguments)
		if encoded == nil || !json.Valid(arguments) {
			continue
		}
		if members, _ := parseObject(arguments); encoded.isEncoded && len(members) == 1 && members[0].name == wrapperProperty {
			arguments = members[0].value
		}
		calls[i].Arguments = string(encoded.convert(arguments, decodeValue))
	}
}

// encodeHistory returns messages with each call's arguments in the form of the simplified schema.
func (c argumentCodec) encodeHistory(messages []Message) []Message {
	if len(c) == 0 {
		return messages
	}
	messages = slices.Clone(messages)
	for i := range messages {
		calls := slices.Clone(messages[i].Calls)
		for j, call := range calls {
			encoded := c[call.Name]
			arguments := encoded.convert(json.RawMessage(call.Arguments), encodeValue)
			if encoded != nil && encoded.isEncoded {
				arguments = object{{wrapperProperty, arguments}}.json()
			}
			calls[j].Arguments = string(arguments)
		}
		messages[i].Calls = calls
	}
	return messages
}
