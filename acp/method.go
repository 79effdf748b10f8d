package acp

import (
	"cmp"
	"encoding/json"
	"reflect"

	"acpd/internal/shape"
	"acpd/kernel"
)

// Method describes a request that [Serve] takes.
type Method struct {
	Name, Summary string
	// Params and Result are the Go types that their JSON is decoded into and encoded from.
	Params, Result reflect.Type
	// OfOpenSession says that the client must have opened or followed the session that the params name.
	OfOpenSession bool
}

// Methods lists them all.
func Methods() (all []Method) {
	for _, m := range methods() {
		all = append(all, m.Method)
	}
	return all
}

// A method has two halves. The first runs on the reading goroutine, so it is
// in order with every other message, and must be quick. It returns the second,
// which gets a goroutine of its own and yields the result, or nil if it has answered.
type (
	method struct {
		Method
		begin func(*request) (finish[any], error)
	}
	finish[Result any] func() (Result, error)
)

// define gives a method its params as a type of its own.
func define[Params, Result any](name string, begin func(*connection, *request, Params) (finish[Result], error), summary string) method {
	described := Method{Name: name, Summary: summary, Params: reflect.TypeFor[Params](), Result: reflect.TypeFor[Result]()}
	return method{described, func(r *request) (finish[any], error) {
		var params Params
		if r.params != nil {
			if err := json.Unmarshal(r.params, &params); err != nil {
				reason, _ := shape.DescribeTypeError(err, "params")
				return nil, badParams(cmp.Or(reason, err.Error()))
			}
		}
		if named, ok := any(params).(interface{ session() string }); ok {
			if r.sessionID = named.session(); r.sessionID == "" {
				return nil, badParams("sessionId is required")
			}
		}
		rest, err := begin(r.conn, r, params)
		if rest == nil {
			return nil, err
		}
		return func() (any, error) { return rest() }, err
	}}
}

func (m method) ofOpenSession() method {
	m.OfOpenSession = true
	m.begin = reopeningIfHandedOver(m.begin)
	return m
}

// sessionParams is embedded in the params of every method that names a session.
type sessionParams struct {
	SessionID string `json:"sessionId" jsonschema:"required"`
}

func (p sessionParams) session() string { return p.SessionID }

// empty is the result {}.
type empty struct{}

func badParams(why string) error { return &kernel.Invalid{Reason: why} }
