package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"acpd/internal/config"
	"acpd/kernel"
)

// serverFlags are those of claude mcp add, and Codex's --url, so that a line from a server's README works.
type serverFlags struct {
	transport, scope, url string
	env, headers          []string
	oauth                 kernel.MCPOAuth
}

func mcpAddCommand() *cobra.Command {
	var f serverFlags
	cmd := subcommand("add NAME ([--url] URL | -- COMMAND [ARG...])", "Add a server to config.toml", 1, many, func(ctx context.Context, service *kernel.Service, args []string) error {
		server, err := f.server(args[1:])
		if err != nil {
			return usageError{err}
		}
		path, err := service.AddMCPServer(ctx, args[0], server)
		if err == nil {
			fmt.Printf("Added %s to %s. To try it, run acpd mcp list.\n", args[0], path)
		}
		return err
	})
	cmd.Example = `  acpd mcp add files -- npx -y @modelcontextprotocol/server-filesystem
  acpd mcp add tracker --env 'TOKEN=${TRACKER_TOKEN}' -- tracker-mcp --read-only
  acpd mcp add docs https://docs.example.com/mcp --header 'Authorization: Bearer ${DOCS_KEY}'`
	flags := cmd.Flags()
	flags.StringVarP(&f.transport, "transport", "t", "", "the `kind`: stdio, http or sse (default by what is given)")
	flags.StringVar(&f.url, "url", "", "the `URL` of a remote server")
	flags.StringArrayVarP(&f.env, "env", "e", nil, "give a command the variable `NAME=VALUE`")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send a URL the header `'NAME: VALUE'`")
	flags.StringVar(&f.oauth.ClientID, "client-id", "", "log in with this OAuth client `id`, instead of registering one")
	flags.StringVar(&f.oauth.ClientMetadataURL, "client-metadata-url", "", "log in with the client ID metadata document at this `URL`")
	flags.IntVar(&f.oauth.CallbackPort, "callback-port", 0, "the `port` that is registered with that client")
	flags.StringVarP(&f.scope, "scope", "s", "user", "whose server it is; the only `scope` is user")
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { // which quotes no flag, as it may hold a key
		return usageError{errors.New("a flag is unknown, or its value is wrong; put -- before a command that has flags of its own, and see acpd mcp add --help")}
	})
	return cmd
}

func (f serverFlags) server(args []string) (s kernel.MCPSettings, err error) {
	target := f.url
	if target == "" && len(args) == 0 {
		return s, errors.New("give a URL after the name, or -- and a command")
	} else if target == "" {
		target, args = args[0], args[1:]
	}
	s = kernel.MCPSettings{Type: strings.ToLower(f.transport), OAuth: f.oauth}
	isURL := strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://")
	switch remote := isURL || f.url != "" || s.Transport() != config.Stdio; {
	case f.scope != "user":
		return s, errors.New("the only scope is user; write a project's server into its .mcp.json or .acpd/config.toml")
	case remote && (len(args) > 0 || f.env != nil || s.Type == config.Stdio):
		return s, errors.New("a server at a URL takes no arguments and no --env, and its transport is http or sse")
	case remote && !isURL && !strings.HasPrefix(target, "${"):
		return s, errors.New("the transport must be stdio, or else http or sse with a URL that begins with http:// or https://")
	case remote:
		s.URL = target
		s.Headers, err = pairs(f.headers, ":", "--header takes 'NAME: VALUE'")
		return s, err
	case f.headers != nil || f.oauth != kernel.MCPOAuth{}:
		return s, errors.New("--header, --client-id, --client-metadata-url and --callback-port are for a server at a URL")
	}
	if s.Command = target; len(args) > 0 {
		s.Args = args
	}
	if slashed := filepath.ToSlash(target); strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../") { // as it will start in any directory
		if s.Command, err = filepath.Abs(target); err != nil {
			return s, err
		}
	}
	s.Env, err = pairs(f.env, "=", "--env takes NAME=VALUE")
	return s, err
}

func pairs(texts []string, separator, usage string) (values map[string]string, _ error) {
	for _, text := range texts {
		name, value, ok := strings.Cut(text, separator)
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, errors.New(usage)
		} else if values == nil {
			values = map[string]string{}
		}
		values[name] = strings.TrimPrefix(value, " ")
	}
	return values, nil
}
