package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"acpd/internal/connection"
	"acpd/internal/escape"
	"acpd/kernel"
)

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout [CONNECTION]",
		Short: "Remove a stored API key, or all of them",
		Args:  atMostOne("give one connection's name, or none to remove every stored key"),
		RunE:  withService(logout),
	}
}

func logout(_ context.Context, service *kernel.Service, name string) error {
	removed, err := service.Logout(name)
	for _, name := range removed {
		fmt.Printf("Removed the key for %s.\n", escape.Controls(name))
	}
	if err != nil {
		return err
	}
	if len(removed) == 0 {
		fmt.Println("No key was stored.")
	}
	connections, err := service.Connections()
	if err != nil {
		remark(err.Error())
	}
	for _, c := range connections {
		if c.Key == connection.KeyEnvironment && (name == "" || strings.EqualFold(name, c.Name)) {
			remark(fmt.Sprintf("%s still has a key in %s.", c.Name, c.KeyVariable))
		}
	}
	return nil
}
