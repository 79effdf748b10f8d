package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/extension/automation"
	"acpd/internal/extension/bot"
	"acpd/internal/extension/canvas"
	"acpd/internal/extension/checkpoint"
	"acpd/internal/extension/mcp"
	"acpd/internal/extension/memory"
	"acpd/internal/extension/telemetry"
	"acpd/internal/extension/title"
	"acpd/internal/tool/files/textfile"
	"acpd/persist"
	"acpd/toolbridge"
)

// Service is every operation of the kernel. It is safe for concurrent use.
// Only a method that takes a context waits for a model or a person; a turn's end is on its ticket.
type Service struct {
	sessions   *sessions
	models     *models
	projects   *projects
	executable string
	// stock is what every session gets. Its tools and commands can be named, but not run.
	stock func() actor.Feature

	checkpoints *checkpoint.Manager
	memory      *memory.Manager
	canvases    *canvas.Manager
	automations *automation.Manager
	schedules   bool // see Options.Schedules
	feishu      *bot.Manager
	mcp         mcp.Machine
	tracer      *telemetry.Tracer
}

// Setup is how a client wants a session opened.
type Setup struct {
	// Dir is the session's directory. It is required of a new session. For a
	// stored one it may be empty, and must otherwise be the session's own.
	Dir    string
	Change Change
	// MCPServers are those that the client asks for.
	MCPServers []MCPServer
}

// NewSession creates a session and opens it.
func (s *Service) NewSession(setup Setup) (chatstate.State, error) {
	if err := checkDir("the working directory", setup.Dir); err != nil {
		return chatstate.State{}, err
	}
	return s.setUp(setup.Dir, setup, func() (*session, error) { return s.sessions.create(filepath.Clean(setup.Dir)) })
}

// OpenSession opens a stored session, or sets up anew one that is open.
func (s *Service) OpenSession(id string, setup Setup) (chatstate.State, error) {
	setup = s.keepOthers(id, setup)
	state, err := s.setUp(s.dirFor(id, setup), setup, func() (*session, error) {
		return s.sessions.open(id, func(state chatstate.State) error { return checkSessionDir(id, state.Dir, setup.Dir) })
	})
	return state, offerFork(id, err)
}

func (s *Service) setUp(dir string, setup Setup, open func() (*session, error)) (chatstate.State, error) {
	settings, err := s.models.Settings()
	if err != nil {
		return chatstate.State{}, err
	}
	if err := s.CheckChange(dir, setup.Change); err != nil {
		return chatstate.State{}, err
	}
	// Before the session's own recovery, which looks at what an interrupted call has changed.
	rollbackNotices := (&textfile.Store{StateDir: s.projects.getEditStateDir()}).RollBackInterrupted(s.sessions.root)
	session, err := open()
	if err != nil {
		return chatstate.State{}, err
	}
	warnings := slices.Concat(settings.Warnings(), rollbackNotices)
	session.attachment.warnLater(warnings)
	session.noteChoice(setup.Change)

	state, err := session.history.State(s.sessions.root)
	if err != nil {
		return state, err
	}
	id, imported, notice := state.ID, s.sessions.store.Imported(state.ID), ""
	adoptDefault, found := func(*event.Settings) {}, sync.OnceValue(func() *look { return s.projects.lookAnew(session) })
	if (imported || state.Settings.Model == "") && setup.Change.Model == nil {
		adoptDefault = found().models.adoptDefault(id)
	}
	firstMode := event.ModeDefault
	if state.Settings.Mode == "" && setup.Change.Mode == nil {
		firstMode = found().firstMode()
	}
	var limits toolbridge.Limits
	if state.Settings.Mode != "" && state.Settings.Mode != event.ModeDefault {
		limits = getLimits(found().policy)
	}
	var modeWarnings []string
	state, err = session.actor.Configure(func(now *event.Settings) {
		if imported {
			notice = distrust(now)
		}
		now.Mode = cmp.Or(now.Mode, firstMode)
		adoptDefault(now)
		s.apply(setup.Change, now)
		modeWarnings = resetDisabledModes(now, limits)
	})()
	if imported {
		if err == nil {
			err = s.adopt(id, session, notice)
		}
		if err != nil { // it must not stay open with a stranger's settings
			err = errors.Join(err, s.CloseSession(id))
		}
	}
	if err == nil { // only now are its directories settled
		servers, serverWarnings := s.projects.filterClientServers(session, setup.MCPServers)
		session.attachment.warnLater(slices.Concat(warnings, modeWarnings, serverWarnings))
		session.serve(s.sessions.logAs(id), servers)
		s.sessions.restLater(id, session)
	}
	return state, err
}

// Subscribe returns a cursor at the end of an open session's log.
func (s *Service) Subscribe(id string) (*chatstate.Cursor, error) {
	session, err := s.sessions.get(id)
	if err != nil {
		return nil, err
	}
	return session.history.Subscribe(s.sessions.root)
}

// Prompt starts a turn or a slash command, or queues it behind the running one.
func (s *Service) Prompt(id string, prompt actor.Prompt) (*actor.Ticket, error) {
	session, content, err := s.accept(id, prompt.Content)
	if err != nil {
		return nil, err
	}
	prompt.Content = content
	return session.actor.Submit(prompt)
}

// accept checks that a session can work on what a user sends it.
func (s *Service) accept(id string, content []event.Content) (*session, []event.Content, error) {
	session, err := s.sessions.getForWork(id)
	if err != nil {
		return nil, nil, err
	}
	content, err = checkContent(content)
	return session, content, err
}

// Cancel stops one prompt of a session. If prompt is empty, it stops the running one and holds the queue. It also takes a subagent's id.
func (s *Service) Cancel(id, prompt string) error {
	if persist.IsSubagent(id) {
		return s.cancelSubagent(id)
	}
	session, err := s.sessions.get(id)
	if err == nil {
		session.actor.Cancel(prompt)
	}
	return err
}

// Configure changes an open session's settings, all or none. Whatever is asked
// of the session next comes after the change; wait returns once it is stored.
func (s *Service) Configure(id string, change Change) (wait func() (chatstate.State, error), err error) {
	session, err := s.sessions.get(id)
	if err != nil {
		return nil, err
	}
	if err := s.CheckChange(session.realDir, change); err != nil {
		return nil, err
	}
	session.noteChoice(change)
	return session.actor.Configure(func(now *event.Settings) { s.apply(change, now) }), nil
}

// Rename gives a session, open or not, a title. It returns the stored title, which is text cut to one short line.
func (s *Service) Rename(id, text string) (string, error) {
	if err := notSubagent(id); err != nil {
		return "", err
	}
	titled := event.Titled{Title: title.Of(text)}
	if titled.Title == "" {
		return "", invalid("the title is empty")
	}
	defer s.sessions.store.Flush()
	if session, err := s.sessions.get(id); err == nil {
		return titled.Title, session.history.Commit(s.sessions.root, titled)
	}
	return titled.Title, s.sessions.commitToClosed(id, titled)
}

// CloseSession cancels a session's prompts, waits for them, and frees it. A
// session that is not open is no error.
func (s *Service) CloseSession(id string) error {
	s.models.picks.Delete(id)
	return s.sessions.close(id, func() error { return nil })
}

// DeleteSession closes a session and removes all that is stored of it. An
// unknown session is no error.
func (s *Service) DeleteSession(id string) error {
	s.models.picks.Delete(id)
	return s.sessions.close(id, func() error {
		s.sessions.store.RequestHandover(id)
		if err := s.sessions.store.Delete(id); err != nil {
			return err
		}
		return s.memory.ForgetSession(id)
	})
}

// ListSessions returns a page of sessions, latest first, and the cursor of the
// next page if there is one. An empty dir means any. Editors create a session
// whenever a panel opens, so one without a prompt is listed only while it is open here.
func (s *Service) ListSessions(dir, cursor string) (page []persist.Summary, next string, err error) {
	if dir != "" {
		if !filepath.IsAbs(dir) {
			return nil, "", invalid("the directory %q is not an absolute path", dir)
		}
		dir = filepath.Clean(dir)
	}
	var unprompted []persist.Summary
	if cursor == "" {
		for _, session := range s.sessions.all() {
			state, err := session.history.State(s.sessions.root)
			if err == nil && !state.Prompted && (dir == "" || sameDir(dir, state.Dir)) {
				unprompted = append(unprompted, state.Summary)
			}
		}
	}
	page, next, err = s.sessions.store.List(dir, cursor)
	if errors.Is(err, persist.ErrBadCursor) {
		return nil, "", &Invalid{Reason: err.Error()}
	} else if err != nil {
		return nil, "", fmt.Errorf("cannot list sessions: %w", err)
	}
	for index := range page {
		page[index].Prompted = true // the catalogue holds no others, so it does not store this
	}
	for _, summary := range unprompted { // which may have been prompted meanwhile
		if !slices.ContainsFunc(page, func(listed persist.Summary) bool { return listed.ID == summary.ID }) {
			page = append(page, summary)
		}
	}
	slices.SortStableFunc(page, func(a, b persist.Summary) int { return b.Updated.Compare(a.Updated) })
	return page, next, nil
}

// SlashCommands returns the commands that an open session takes now.
func (s *Service) SlashCommands(id string) ([]actor.SlashCommand, error) {
	session, err := s.sessions.get(id)
	if err != nil {
		return nil, err
	}
	return session.feature.Commands(s.sessions.root), nil
}

func checkDir(what, dir string) error {
	if !filepath.IsAbs(dir) {
		return invalid("%s must be an absolute path, not %q", what, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return invalid("%s %s does not exist, or is not a directory", what, dir)
	}
	return nil
}

// checkSessionDir accepts a requestedDir that is empty, or is the session's own.
func checkSessionDir(id, sessionDir, requestedDir string) error {
	if requestedDir != "" && !sameDir(requestedDir, sessionDir) {
		return invalid("session %q works in %s, not in %s", id, sessionDir, requestedDir)
	}
	return nil
}

func sameDir(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || filepath.IsAbs(a) && errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
