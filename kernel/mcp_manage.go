package kernel

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"acpd/internal/config"
	"acpd/internal/extension/mcp"
	"acpd/internal/setup"
)

// The terms of managing MCP servers.
type (
	// MCPSettings say how a server is started or reached, as its table in config.toml does.
	MCPSettings = config.Server
	// MCPOAuth is the part of [MCPSettings] that says how to log in.
	MCPOAuth = config.OAuth
	// MCPReport says how a server's start went.
	MCPReport = mcp.Report
)

// CheckMCPServers starts the servers that a session in dir would, reports how that went, and stops them.
// It also returns those that are left out, such as for want of trust.
func (s *Service) CheckMCPServers(ctx context.Context, dir string) (reports []MCPReport, skipped []Item, err error) {
	library := s.projects.libraryOf(dir)
	for _, item := range library.Items {
		if item.Kind == setup.KindServer && item.Skipped != "" {
			skipped = append(skipped, item)
		}
	}
	reports, err = s.mcp.Check(ctx, dir, library.Servers)
	return reports, skipped, err
}

// AddMCPServer adds a server to the user's config.toml, whose path it returns.
func (s *Service) AddMCPServer(ctx context.Context, name string, server MCPSettings) (string, error) {
	err := config.AddServer(ctx, s.projects.home, name, server)
	return config.File(s.projects.home), typed(err)
}

// RemoveMCPServer removes a server from the user's config.toml. If a session in
// dir would still have one of that name, from another file, it returns that file.
func (s *Service) RemoveMCPServer(ctx context.Context, dir, name string) (remainsIn string, _ error) {
	err := config.RemoveServer(ctx, s.projects.home, name)
	for _, item := range s.projects.libraryOf(dir).Items {
		if item.Kind == setup.KindServer && item.Name == name {
			remainsIn = item.Path
		}
	}
	switch {
	case !errors.Is(err, config.ErrNoServer):
		return remainsIn, err
	case remainsIn == "":
		return "", noServer(name)
	}
	return "", invalid("%s is in %s, which acpd does not edit; acpd inspect --disable server:%[1]s turns it off", name, remainsIn)
}

// LoginMCPServer has the user authorise acpd at a server, named or given by its URL. Visit shows them the page for that.
func (s *Service) LoginMCPServer(ctx context.Context, dir, name string, visit func(url string)) error {
	server, err := s.findMCPServer(dir, name)
	if err != nil {
		return err
	}
	if err := s.mcp.Login(ctx, dir, server, visit); err != nil {
		return fmt.Errorf("cannot log in to %s: %w", server.Name, err)
	}
	return nil
}

// LogoutMCPServer removes a server's tokens, and reports whether there were any.
func (s *Service) LogoutMCPServer(ctx context.Context, dir, name string) (bool, error) {
	server, err := s.findMCPServer(dir, name)
	if err != nil {
		return false, err
	}
	removed, err := s.mcp.Logout(ctx, dir, server)
	if err != nil {
		return false, fmt.Errorf("cannot log out of %s: %w", server.Name, err)
	}
	return removed, nil
}

// findMCPServer takes a URL for a server that only an editor knows.
func (s *Service) findMCPServer(dir, name string) (setup.Server, error) {
	if strings.Contains(name, "://") {
		return setup.Server{Scope: setup.Client, Name: "that server", URL: name}, nil
	}
	for _, server := range s.projects.libraryOf(dir).Servers {
		if server.Name == name {
			return server, nil
		}
	}
	return setup.Server{}, noServer(name)
}

func noServer(name string) error {
	return invalid("there is no MCP server %.100q here; see acpd mcp list", name)
}
