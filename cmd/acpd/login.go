package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"acpd/internal/connection"
	"acpd/internal/escape"
	"acpd/kernel"
)

func loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "login [CONNECTION]",
		Short: "Store a provider's API key",
		Long: `Store a provider's API key, where only you can read it. On a terminal the key
is asked for; otherwise it is read from standard input. A chat subscription is not an API key.`,
		Example: "  acpd login\n  pass show anthropic | acpd login anthropic",
		Args:    atMostOne("give only the connection's name: a key in a command line would stay in the shell's history"),
		RunE:    withService(login),
	}
}

func login(ctx context.Context, service *kernel.Service, name string) error {
	connections, err := service.Connections()
	if err != nil {
		return err
	}
	interactive := term.IsTerminal(int(os.Stdin.Fd()))
	if name == "" {
		name, _, _ = strings.Cut(service.DefaultModel(), "/")
		if interactive {
			name, err = untilDone(ctx, func() (string, error) { return chooseConnection(connections, name) })
		} else {
			// A guess could send the key to the wrong provider.
			err = usageError{fmt.Errorf("name the connection that the key is for, as in: acpd login %s", cmp.Or(name, "openai"))}
		}
		if err != nil {
			return err
		}
	}
	i := slices.IndexFunc(connections, func(c kernel.Connection) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 { // the name is not quoted, as it may be a key
		return usageError{errors.New("there is no such connection; choose from " + strings.Join(connectionNames(connections), ", "))}
	}
	chosen := connections[i]
	key, err := readKey(ctx, chosen, interactive)
	if err != nil {
		return err
	}
	notes, err := service.Login(ctx, chosen.Name, key)
	if err != nil {
		return err
	}
	for _, note := range notes {
		remark(note)
	}
	_, err = fmt.Printf("Stored the key for %s.\n", chosen.Name)
	return err
}

// chooseConnection shows a menu, and takes a number or a name.
func chooseConnection(connections []kernel.Connection, usual string) (string, error) {
	for i, c := range connections {
		state := map[connection.KeySource]string{
			connection.KeyStored:      "has a stored key",
			connection.KeyEnvironment: "has a key in " + c.KeyVariable,
			connection.KeyCommand:     "has a key command",
			connection.KeyNone:        "may need no key",
		}[c.Key]
		if c.BaseURL == "" {
			state = "lacks a URL"
		}
		fmt.Fprintln(os.Stderr, strings.TrimRight(fmt.Sprintf("%3d  %-12s %s", i+1, c.Name, state), " "))
	}
	question := "Connection: "
	if usual != "" {
		question = fmt.Sprintf("Connection [%s]: ", escape.Controls(usual))
	}
	names := connectionNames(connections)
	for lines := bufio.NewScanner(os.Stdin); ; {
		fmt.Fprint(os.Stderr, question)
		if !lines.Scan() {
			return "", cmp.Or(lines.Err(), errors.New("no connection was chosen"))
		}
		answer := strings.ToLower(cmp.Or(strings.TrimSpace(lines.Text()), usual))
		if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(names) {
			return names[n-1], nil
		} else if slices.Contains(names, answer) {
			return answer, nil
		}
		fmt.Fprintln(os.Stderr, "Type a number or a name from the list.")
	}
}

func readKey(ctx context.Context, c kernel.Connection, interactive bool) ([]byte, error) {
	switch stdin := int(os.Stdin.Fd()); {
	case c.Key == connection.KeyCommand, c.BaseURL == "":
		return nil, nil // Login says why it takes none
	case interactive:
		if state, err := term.GetState(stdin); err == nil {
			defer func() { _ = term.Restore(stdin, state) }() // or Ctrl-C would leave the echo off
		}
		fmt.Fprintf(os.Stderr, "API key for %s at %s (hidden): ", c.Name, escape.Controls(c.BaseURL))
		defer fmt.Fprintln(os.Stderr)
		return untilDone(ctx, func() ([]byte, error) { return term.ReadPassword(stdin) })
	}
	return untilDone(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, connection.MaxKey+1)) })
}

// untilDone gives up on a read of standard input when ctx ends. Only the process's exit can end the read.
func untilDone[T any](ctx context.Context, read func() (T, error)) (value T, err error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

func connectionNames(connections []kernel.Connection) (names []string) {
	for _, c := range connections {
		names = append(names, c.Name)
	}
	return names
}
