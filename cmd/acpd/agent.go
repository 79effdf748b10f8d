package main

import (
	"context"
	"errors"
	"io"
	"os"

	"acpd/acp"
	"acpd/internal/client/bridge"
	"acpd/internal/config"
	"acpd/kernel"
)

// agent speaks ACP to one client, until in or ctx ends.
type agent func(ctx context.Context, in io.Reader, out io.Writer) error

// agentFor returns the server at an address or, if that is empty, a kernel in this process.
func agentFor(address string, options kernel.Options) (agent, error) {
	if address == "" {
		return func(ctx context.Context, in io.Reader, out io.Writer) error {
			return withKernel(ctx, options, func(service *kernel.Service) error {
				executable, _ := os.Executable() // without it, the editor offers no login in its terminal
				return acp.Serve(ctx, service, in, out, acp.Options{Version: version(), Executable: executable})
			})
		}, nil
	}
	if len(options.Allow)+len(options.Ask)+len(options.Deny) > 0 || options.Trust || options.Memory || options.MaxCost > 0 {
		return nil, usageError{errors.New("with --connect, rules, trust, memory and the cost limit are the server's; give those flags to acpd serve")}
	}
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	target, err := bridge.ParseTarget(address, home)
	if err != nil {
		return nil, usageError{err}
	}
	return func(ctx context.Context, in io.Reader, out io.Writer) error { return bridge.Run(ctx, target, in, out) }, nil
}
