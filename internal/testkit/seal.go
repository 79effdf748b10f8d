package testkit

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// seal is a thought and its proof of origin: a signature, or encrypted content.
type seal struct{ thought, proof string }

// sealFor makes the proof of a thought in the message at index. Only this model
// accepts it, in this dialect, except that all Claude models accept each other's.
func (r Request) sealFor(thought string, index int) seal {
	reader := r.Model
	if strings.HasPrefix(reader, "claude-") {
		reader = "claude"
	}
	proof := fmt.Sprintf("%x", sha256.Sum256([]byte(r.Dialect+"\x00"+reader+"\x00"+thought)))
	if r.bindsSealsToPrefix() {
		proof += r.hashPrefix(index)
	}
	return seal{thought, proof}
}

// bindsSealsToPrefix is true for Claude 5.1 and later, which reject a thought after any edit before it.
func (r Request) bindsSealsToPrefix() bool {
	return r.Dialect == messages && strings.HasPrefix(r.Model, "claude-") && regexp.MustCompile(`-5-[1-9]$`).MatchString(r.Model)
}

// hashPrefix returns a proof's suffix for the tools and the messages before index.
func (r Request) hashPrefix(index int) string {
	hash := sha256.New()
	hash.Write(r.verbatim.Tools)
	for _, message := range r.verbatim.Messages[:index] {
		hash.Write(message)
	}
	return fmt.Sprintf(".%x", hash.Sum(nil))
}

func (r Request) checkSeal(s seal, index int) error {
	signature, prefixHash, isBound := strings.Cut(s.proof, ".")
	if expected, _, _ := strings.Cut(r.sealFor(s.thought, index).proof, "."); signature != expected {
		return fmt.Errorf("message %d has a thought that is altered, unsigned or another model's", index+1)
	}
	if isBound && r.bindsSealsToPrefix() && "."+prefixHash != r.hashPrefix(index) {
		return fmt.Errorf("message %d has a thought that is bound to a different conversation", index+1)
	}
	return nil
}

// issuedCall is a call that a model made.
type issuedCall struct{ dialect, model, id string }

// issue remembers which thoughts must come back with a call.
func (m *Model) issue(r Request, id string, seals []seal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.issued[issuedCall{r.Dialect, r.Model, id}] = seals
}

// checkSeals lets a client drop the thoughts of past turns, as providers do, but not of this one.
func (m *Model) checkSeals(r Request) error {
	turn := 0
	for i, message := range r.Messages {
		if message.Role == "user" {
			turn = i + 1
		}
		for _, s := range message.seals {
			if err := r.checkSeal(s, i); err != nil {
				return err
			}
		}
	}
	if r.bindsSealsToPrefix() { // dropping thoughts is the documented recovery from an edit
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := turn; i < len(r.Messages); i++ {
		message := r.Messages[i]
		for _, call := range message.Calls {
			want, ours := m.issued[issuedCall{r.Dialect, r.Model, call.ID}]
			switch {
			case ours && !slices.Equal(message.seals[:min(len(want), len(message.seals))], want):
				return fmt.Errorf("message %d lacks the thought that led to call %q", i+1, call.ID)
			case !ours && r.mustThink && i == turn && message.seals == nil:
				return fmt.Errorf("thinking is enabled, but message %d opens the turn with none", i+1)
			}
		}
	}
	return nil
}
