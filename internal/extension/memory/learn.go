package memory

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/index/api"
	"acpd/internal/secrets"
	"acpd/sampler"
)

//go:embed learn.md
var learnPrompt string

const (
	maxFacts = 5
	maxFact  = 1000
	// maxInput is the bytes that a model is given at once.
	maxInput = 32_000
	// maxReadings bounds the requests for one session in one rest, and maxCaughtUp the other sessions.
	maxReadings = 4
	maxCaughtUp = 3
)

// rest writes this session's facts, and those of some that closed before they could rest. Then it dreams, if that is due or forced.
func (s *session) rest(ctx context.Context, force bool) error {
	for _, session := range append([]string{s.id}, s.unread(force)...) {
		if err := s.learn(ctx, session); err != nil {
			return err
		}
	}
	var err error
	for _, scope := range s.scopes(s.Dir) {
		if failure := s.dream(ctx, scope, force); force || !errors.Is(failure, errBusy) {
			err = cmp.Or(err, failure)
		}
	}
	return err
}

// unread returns the project's latest sessions that no model has read to their end, and that have been quiet for a while.
func (s *session) unread(evenIfRecent bool) []string {
	scope, ended := s.project(s.Dir), map[string]time.Time{}
	sessions, _ := scope.sessions() // the next rest will try again
	sessions = slices.DeleteFunc(sessions, func(id string) bool {
		info, err := os.Stat(scope.state(endedDir, id))
		if err != nil || id == s.id || scope.mark(learnedDir, id) >= scope.mark(endedDir, id) {
			return true
		}
		ended[id] = info.ModTime()
		return !evenIfRecent && time.Since(info.ModTime()) < s.settings().Idle()
	})
	slices.SortFunc(sessions, func(a, b string) int { return ended[b].Compare(ended[a]) })
	return sessions[:min(len(sessions), maxCaughtUp)]
}

// learn has a model read what is new in a session. The log keeps everything, so a compaction need not wait for that.
func (s *session) learn(ctx context.Context, session string) error {
	scope := s.project(s.Dir)
	release, err := scope.claim("learn")
	if errors.Is(err, errBusy) { // the mark stays, so a later rest catches up
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	from, ended := scope.mark(learnedDir, session), scope.mark(endedDir, session)
	said, err := s.observe(session, 0)
	if err != nil && session == s.id {
		return err
	}
	said = slices.DeleteFunc(said, func(o observation) bool { return o.seq <= from || o.Kind == api.KindTool })
	for reading := 0; len(said) > 0; reading++ {
		if reading == maxReadings {
			return nil
		}
		read, err := s.read(ctx, session, said)
		if err != nil {
			return err
		}
		if from, said = said[read-1].seq, said[read:]; len(said) > 0 {
			if err := scope.setMark(learnedDir, session, from); err != nil {
				return err
			}
		}
	}
	return scope.setMark(learnedDir, session, max(from, ended))
}

// read gives a model as many messages as fit, stores the facts that it finds, and returns how many messages that was.
func (s *session) read(ctx context.Context, session string, said []observation) (count int, _ error) {
	route, err := s.Route(ctx, true)
	if err != nil {
		return 0, err
	}
	file := notesDir + "/" + session + ".md"
	for _, scope := range s.scopes(s.Dir) { // or every rest would pay for facts that cannot be saved
		if err := scope.read(file).checkRewritable(); err != nil {
			return 0, err
		}
	}
	room, gone := roomIn(route), s.project(s.Dir).forgotten()
	var known, conversation strings.Builder
	notes, _ := s.List(s.Dir)
	for _, note := range slices.Backward(notes) {
		if known.Len()+len(note.Text) < room/4 {
			fmt.Fprintf(&known, "%q\n", note.Text)
		}
	}
	for ; count < len(said) && conversation.Len() < room/2; count++ {
		var parts []string
		for _, entry := range s.entries(said[count:count+1], gone) {
			parts = append(parts, entry.Text)
		}
		speaker := map[string]string{api.KindPrompt: "User", api.KindAnswer: "Agent"}[said[count].Kind]
		fmt.Fprintf(&conversation, "%s: %q\n", speaker, clip(strings.Join(parts, "\n"), room/4))
	}
	answer, finish, err := s.ask(ctx, route, learnPrompt, "Known already:\n"+known.String()+"\nThe conversation:\n"+conversation.String(), 4096)
	if err != nil {
		return 0, err
	}
	if finish != event.FinishStop { // half a sentence may say the opposite
		answer = answer[:strings.LastIndex(answer, "\n")+1]
	}
	if session != s.id && s.project(s.Dir).mark(endedDir, session) == 0 { // it has been deleted meanwhile
		return count, nil
	}
	project, person := s.factsIn(answer, gone)
	for i, facts := range [][]string{project, person} {
		if len(facts) > 0 && err == nil {
			_, err = s.scopes(s.Dir)[i].add(ctx, file, facts...)
		}
	}
	return count, err
}

// factsIn drops a line that holds a secret, as the rest of it would be no use.
func (s *session) factsIn(answer string, gone forgotten) (project, person []string) {
	for line := range strings.Lines(answer) {
		label, fact, _ := strings.Cut(strings.TrimLeft(line, "-*•0123456789.) \t"), ":")
		fact, err := s.checkFact(strings.TrimLeft(fact, "* "))
		switch label = strings.ToLower(strings.Trim(label, "* ")); {
		case err != nil || gone.holds(fact) || strings.EqualFold(strings.Trim(fact, "."), "none") || len(project)+len(person) == maxFacts:
		case label == "project":
			project = append(project, fact)
		case label == "user":
			person = append(person, fact)
		}
	}
	return project, person
}

// checkFact returns a fact on one line.
func (m *Manager) checkFact(text string) (string, error) {
	switch fact := strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " "); {
	case fact == "":
		return "", &actor.Invalid{Reason: "say what to remember"}
	case len(fact) > maxFact:
		return "", &actor.Invalid{Reason: "a fact may have 1,000 bytes; split it, or write it into " + mainFile}
	case secrets.HasPlaceholder(m.redact(fact)):
		return "", &actor.Invalid{Reason: "that seems to hold a secret, and those are not remembered; say where it is kept instead"}
	default:
		return fact, nil
	}
}

// roomIn leaves half of a small window for the answer, at about three bytes to a token.
func roomIn(route sampler.Route) int {
	if window := chatstate.Window(route); window > 0 {
		return max(min(maxInput, window*3/2-len(learnPrompt)), 400)
	}
	return maxInput
}

// ask makes a request beside the session's turns, on its account.
func (s *session) ask(ctx context.Context, route sampler.Route, system, text string, maxOutput int) (string, event.Finish, error) {
	request := sampler.Request{
		Route: route, System: strings.TrimSpace(system), MaxOutput: chatstate.MaxOutput(route, maxOutput),
		Messages: []sampler.Message{{Role: sampler.User, Content: []event.Content{event.Text(text)}}},
	}
	if len(route.ThoughtLevels) > 0 {
		request.ThoughtLevel = "none" // or the least that the model takes
	}
	model := sampler.Start()
	defer model.Stop()
	return actor.AskAside(ctx, model, s.Log, "memory", request)
}
