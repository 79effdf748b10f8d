package acp

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"acpd/internal/transcript"
	"acpd/kernel"
	"acpd/persist"
)

func infoOf(s persist.Summary) sessionInfo {
	return sessionInfo{s.ID, s.Dir, s.ExtraDirs, s.Title, s.Updated}
}

type branchParams struct {
	sessionParams
	BeforePrompt *int   `json:"beforePrompt"`
	Cwd          string `json:"cwd"`
}

// branch leaves the fork closed, so that session/load can show its history.
func (c *connection) branch(_ *request, p branchParams) (finish[sessionInfo], error) {
	if p.BeforePrompt != nil && *p.BeforePrompt < 1 {
		return nil, badParams("beforePrompt counts from 1")
	}
	return func() (sessionInfo, error) {
		fork, err := c.service.Fork(p.SessionID, kernel.Branch{BeforePrompt: *cmp.Or(p.BeforePrompt, new(0)), Dir: p.Cwd})
		return infoOf(fork), err
	}, nil
}

type renameParams struct {
	sessionParams
	Title string `json:"title" jsonschema:"required"`
}

type titleResult struct {
	Title string `json:"title"`
}

func (c *connection) setTitle(_ *request, p renameParams) (finish[titleResult], error) {
	return inOrder(c, p.SessionID, func() (titleResult, error) {
		title, err := c.service.Rename(p.SessionID, p.Title)
		if f, notOpen := c.feed(p.SessionID); notOpen == nil {
			f.flush()
		}
		return titleResult{title}, err
	}), nil
}

type searchParams struct {
	Query string `json:"query"`
	Cwd   string `json:"cwd"`
	Limit uint16 `json:"limit"`
}

type searchResult struct {
	Sessions []searchHit `json:"sessions"`
	Warnings []string    `json:"warnings,omitempty"`
}

type searchHit struct {
	sessionInfo
	transcript.Findings
}

func (c *connection) search(_ *request, p searchParams) (finish[searchResult], error) {
	return func() (searchResult, error) {
		hits, warnings, err := c.service.Search(c.logged, p.Cwd, p.Query, cmp.Or(int(p.Limit), 50))
		result := searchResult{[]searchHit{}, warnings}
		for _, hit := range hits {
			result.Sessions = append(result.Sessions, searchHit{infoOf(hit.Summary), hit.Findings})
		}
		return result, err
	}, nil
}

type exportParams struct {
	sessionParams
	Format    string `json:"format"`
	Path      string `json:"path"`
	Overwrite bool   `json:"overwrite"`
}

type exportResult struct {
	Path    string `json:"path,omitempty"`
	Text    string `json:"text,omitempty"`
	Warning string `json:"warning,omitempty"`
}

func (c *connection) export(_ *request, p exportParams) (finish[exportResult], error) {
	format, err := kernel.ChooseFormat(p.Format, p.Path)
	if err != nil {
		return nil, err
	}
	return func() (exportResult, error) {
		if p.Path != "" {
			warning, err := c.service.ExportFile(c.logged, p.SessionID, format, p.Path, p.Overwrite)
			return exportResult{Path: p.Path, Warning: warning}, err
		}
		var text strings.Builder
		warning, err := c.service.Export(c.logged, p.SessionID, format, &text)
		return exportResult{Text: text.String(), Warning: warning}, err
	}, nil
}

type importParams struct {
	Path  string `json:"path"`
	Cwd   string `json:"cwd"`
	NewID bool   `json:"newId"`
}

type importResult struct {
	sessionInfo
	Warnings []string `json:"warnings,omitempty"`
}

func (c *connection) importSession(_ *request, p importParams) (finish[importResult], error) {
	return func() (importResult, error) {
		if info, err := os.Stat(p.Path); err != nil || !filepath.IsAbs(p.Path) || !info.Mode().IsRegular() {
			return importResult{}, badParams("path must be the absolute path of a file")
		}
		file, err := os.Open(p.Path)
		if err != nil {
			return importResult{}, err
		}
		defer file.Close()
		summary, warnings, err := c.service.Import(c.logged, file, kernel.ImportOptions{NewID: p.NewID, Dir: p.Cwd})
		return importResult{infoOf(summary), warnings}, err
	}, nil
}

type replayParams struct {
	Source string `json:"source"`
	Cwd    string `json:"cwd"`
}

type replayResult struct {
	Updates []update `json:"updates"`
}

// replaySession returns the updates and does not send them, as they belong to no open session.
func (c *connection) replaySession(_ *request, p replayParams) (finish[replayResult], error) {
	if p.Cwd == "" {
		return nil, badParams("cwd is required")
	}
	return func() (replayResult, error) {
		events, err := c.service.Replay(p.Cwd, p.Source)
		if err != nil {
			return replayResult{}, err
		}
		result := replayResult{[]update{}}
		t := newTranslator(*c.offers.Load(), func(u update) { result.Updates = append(result.Updates, u) })
		for e, err := range events {
			if err != nil {
				return replayResult{}, err
			}
			t.translate(e, replayed)
		}
		return result, nil
	}, nil
}
