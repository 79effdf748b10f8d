package acp

import (
	"os"
	"time"
)

type listParams struct {
	Cwd    string `json:"cwd"`
	Cursor string `json:"cursor"`
}

type listResult struct {
	Sessions   []sessionInfo `json:"sessions"`
	NextCursor string        `json:"nextCursor,omitempty"`
}

type sessionInfo struct {
	SessionID             string    `json:"sessionId"`
	Cwd                   string    `json:"cwd"`
	AdditionalDirectories []string  `json:"additionalDirectories,omitempty"`
	Title                 string    `json:"title,omitempty"`
	UpdatedAt             time.Time `json:"updatedAt"`
}

func (c *connection) listSessions(_ *request, p listParams) (finish[listResult], error) {
	client := c.offers.Load()
	if p.Cwd == "" && client.isLegacyZed() { // it cannot open another project's session
		p.Cwd = c.getProjectDir()
	}
	return func() (listResult, error) {
		page, next, err := c.service.ListSessions(p.Cwd, p.Cursor)
		result := listResult{Sessions: []sessionInfo{}, NextCursor: next}
		for _, s := range page {
			if s.Prompted || !client.isZed() { // Zed's history would begin with the empty thread behind it
				result.Sessions = append(result.Sessions, infoOf(s))
			}
		}
		return result, err
	}, nil
}

// getProjectDir returns the directory of a session that the client has open. Before the first one,
// it returns the process's, which an editor sets to its project, or "" for a client of a server.
func (c *connection) getProjectDir() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.feeds {
		return f.dir
	}
	if c.shared() {
		return ""
	}
	dir, _ := os.Getwd() // "" lists all sessions
	return dir
}
