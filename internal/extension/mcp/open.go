package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/internal/config"
)

// Since 2026-07-28, MCP begins with server/discover. Some older servers exit or fall silent
// at that, while a newer one takes initialize or refuses it cleanly. So initialize goes first.
const (
	withInitialize = "2025-11-25"
	latest         = ""
)

// open starts or reaches a server, and lists what it offers.
func (p *Pool) open(ctx context.Context, s *server) (*link, error) {
	settings, err := p.host.resolve(ctx, s.spec, (*s.roots.Load())[0])
	if err != nil {
		return nil, lasting{err}
	} else if ctx.Err() != nil { // it was stopped while it waited for the login shell, or for a namesake
		return nil, ctx.Err()
	}
	if spec := s.spec; spec.Plugin != nil && spec.Transport() == config.Stdio {
		_ = os.MkdirAll(spec.Plugin.Data, 0o700) // a server that needs it will say so
	}
	limited, cancel := context.WithTimeoutCause(ctx, s.startupTimeout(), fmt.Errorf("it did not answer within %v; startup_timeout_sec sets that", s.startupTimeout()))
	defer cancel()

	type way struct{ transport, version string }
	ways := []way{{s.spec.Transport(), withInitialize}, {s.spec.Transport(), latest}}
	if s.spec.Transport() == config.HTTP && s.spec.Type == "" { // a bare URL may be that of the older transport
		ways = append(ways, way{config.SSE, withInitialize})
	}
	var first error
	for _, way := range ways {
		l := newLink(ctx, s, settings.redactors)
		transport, err := p.transport(l, way.transport, settings)
		if err == nil {
			err = l.greet(limited, s, transport, way.version)
		}
		if err == nil {
			return l, nil
		}
		refused := l.refused(err)
		if first = cmp.Or(first, l.fail(cmp.Or(context.Cause(limited), err))); !refused || limited.Err() != nil {
			break
		}
	}
	return nil, first
}

func (p *Pool) transport(l *link, kind string, s settings) (sdk.Transport, error) {
	if kind == config.Stdio {
		return l.spawn(p.runner, s)
	}
	return l.reach(kind, s, p.host.KeyDir), nil
}

// refused reports whether the server is there, and has only turned down this way of beginning.
func (l *link) refused(err error) bool {
	if l.remote != nil && slices.Contains([]int32{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, l.remote.refusal.Load()) {
		return true
	}
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && slices.Contains([]int64{jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidRequest, jsonrpc.CodeInvalidParams, sdk.CodeUnsupportedProtocolVersion}, answer.Code)
}

// greet makes the handshake, and the first listing.
func (l *link) greet(ctx context.Context, s *server, transport sdk.Transport, version string) (err error) {
	defer context.AfterFunc(ctx, l.cut)() // as parts of the SDK's handshake heed no context
	// An SSE stream lasts as long as the context that it was opened with.
	if l.session, err = l.client.Connect(l.life, transport, &sdk.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		return err
	}
	l.watching.Go(func() {
		defer close(l.broken)
		l.brokenBy = l.session.Wait()
	})
	l.first, err = l.list(ctx, s)
	return err
}

func self() *sdk.Implementation {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(info.Main.Version, version)
	}
	return &sdk.Implementation{Name: "acpd", Version: version}
}
