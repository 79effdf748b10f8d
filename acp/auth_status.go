package acp

import (
	"context"
	"reflect"

	"acpd/kernel"
)

// authStatus is the result of auth/status, and the params of auth/status_update.
type authStatus struct {
	State    kernel.AuthState `json:"state"`
	Accounts []authAccount    `json:"accounts,omitempty"`
}

type authAccount struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Active      bool   `json:"active,omitempty"`
}

func (c *connection) getAuthStatus(*request, empty) (finish[authStatus], error) {
	return inOrder(c, connectionsLine, func() (authStatus, error) {
		c.waitForLocalModel()
		status := c.readAuthStatus()
		c.lastAuthStatus.Store(&status)
		return status, nil
	}), nil
}

func (c *connection) readAuthStatus() authStatus {
	state, accounts := c.service.GetAuthStatus()
	status := authStatus{State: state}
	for _, account := range accounts {
		status.Accounts = append(status.Accounts, authAccount{account.Connection + " API key", account.KeySource, account.Default})
	}
	return status
}

// sendAuthStatus sends auth/status_update, unless the client already has the current status.
func (c *connection) sendAuthStatus() {
	status := c.readAuthStatus()
	if previous := c.lastAuthStatus.Swap(&status); previous == nil || !reflect.DeepEqual(*previous, status) {
		_ = c.rpc.Notify(context.Background(), "auth/status_update", status) // an error means that the client has disconnected
	}
}

// refreshAuthStatus reports a login or logout in another process to a client that tracks the status.
func (c *connection) refreshAuthStatus() {
	if c.lastAuthStatus.Load() != nil {
		c.sendAuthStatus()
	}
}
