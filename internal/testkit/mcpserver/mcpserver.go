// Package mcpserver is a real MCP server for tests, built on the official SDK.
//
// After [Install], the program mcp-server is on PATH. Its arguments choose what it offers:
//
//	basic      echo, look (which only reads), fail, and log (which appends to the file calls)
//	rich       picture, weather, big, roots, env, and resources
//	prompts    review, which has arguments, and logo, which has an image
//	unruly     hang (which writes to ../cancelled), crash, flood, and grow (which adds a tool and a prompt)
//	curious    order and confirm, which ask the user
//	urls       link, which asks the user to visit its argument url, and gated, which fails until that has been done
//	odd        tools whose names are invalid, alike or too long
//	many       300 tools, and long instructions
//
// Others choose how it behaves:
//
//	noisy      print a banner on stdout
//	modern     refuse initialize, as a server that speaks only MCP of 2026-07-28 or later
//	mark       write to ../greeted once it has been initialized
//	silent     never answer, ignore SIGTERM, and hold ../alive open
//	broken     print the variable TOKEN, and exit
//
// A test that makes those files named pipes can wait for the server.
package mcpserver

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const program = "mcp-server"

// Install is for TestMain. It puts the test binary on PATH as the server and, if that is how it was started, never returns.
func Install() (remove func()) {
	if filepath.Base(os.Args[0]) == program {
		os.Exit(serve(os.Args[1:]))
	}
	dir := must(os.MkdirTemp("", program))
	_ = os.Symlink(must(os.Executable()), filepath.Join(dir, program)) // or else the tests that need it say so
	os.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return func() { os.RemoveAll(dir) }
}

func serve(words []string) (exitCode int) {
	switch {
	case slices.Contains(words, "broken"):
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("TOKEN"))
		return 3
	case slices.Contains(words, "silent"):
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGTERM)
		defer must(os.OpenFile("../alive", os.O_WRONLY|os.O_CREATE, 0o600)).Close()
		for range signals {
		}
	case slices.Contains(words, "noisy"):
		fmt.Println("Starting up... {please wait}")
	}
	if New(words...).Run(context.Background(), &mcp.StdioTransport{}) != nil {
		return 1
	}
	return 0
}

// New returns the server, for a test that serves it over HTTP.
func New(words ...string) *mcp.Server {
	options := &mcp.ServerOptions{PageSize: 100}
	if slices.Contains(words, "many") {
		options.Instructions = strings.Repeat("Always look a record up before you change it. ", 400)
	} else if slices.Contains(words, "rich") {
		options.Instructions = "Temperatures are in Celsius."
	}
	if slices.Contains(words, "mark") {
		options.InitializedHandler = func(context.Context, *mcp.InitializedRequest) { note("../greeted", "initialized") }
	}
	s := mcp.NewServer(&mcp.Implementation{Name: program, Version: "1"}, options)
	for _, word := range words {
		add := map[string]func(*mcp.Server){
			"basic": basic, "rich": rich, "prompts": prompts, "unruly": unruly, "curious": curious, "urls": addURLTools, "odd": odd, "many": many, "modern": modern,
		}[word]
		if add != nil {
			add(s)
		}
	}
	return s
}

func modern(s *mcp.Server) {
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "initialize" {
				return nil, &jsonrpc.Error{Code: mcp.CodeUnsupportedProtocolVersion, Message: "unsupported protocol version"}
			}
			return next(ctx, method, request)
		}
	})
}

func note(name, line string) {
	file := must(os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer file.Close()
	must(fmt.Fprintln(file, line))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
