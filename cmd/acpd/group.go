package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"acpd/internal/escape"
	"acpd/kernel"
)

// action is what a subcommand of a group does.
type action func(ctx context.Context, service *kernel.Service, args []string) error

// many is no limit to the number of arguments.
const many = math.MaxInt

// group makes a command of subcommands. Alone, it does what the first of them does.
func group(name, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, RunE: subcommands[0].RunE}
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageError{fmt.Errorf("acpd %s has no command %.60q; see acpd %[1]s --help", name, args[0])}
		}
		return nil
	}
	cmd.Flags().AddFlagSet(subcommands[0].Flags())
	cmd.AddCommand(subcommands...)
	return cmd
}

func subcommand(use, short string, least, most int, run action) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < least || len(args) > most {
				return usageError{fmt.Errorf("the usage is %s %s", cmd.Parent().CommandPath(), use)}
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return withService(func(ctx context.Context, service *kernel.Service, _ string) error { return run(ctx, service, args) })(cmd, nil)
		},
	}
}

func onTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

func confirm(ctx context.Context, question string) error {
	fmt.Fprintf(os.Stderr, "%s? That cannot be undone. [y/N] ", escape.Controls(question))
	answer, _ := untilDone(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return nil
	}
	return errors.Join(context.Cause(ctx), errors.New("nothing was deleted"))
}

func absIfSet(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return filepath.Abs(path)
}
