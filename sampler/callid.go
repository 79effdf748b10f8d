package sampler

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strings"
)

// idRule says which call ids a provider takes back.
type idRule int

const (
	// ownOrPortableIDs leaves a model's own ids alone: Kimi reads them, and
	// some gateways hide a signature in them.
	ownOrPortableIDs idRule = iota
	// portableIDs suit both OpenAI (40 characters) and Anthropic (letters, digits, _ and -).
	portableIDs
	nineCharacterIDs // Mistral: just so many letters and digits
)

const shortID, longID = 9, 40

func (r idRule) allows(id string, own bool) bool {
	madeOf := func(punctuation string) bool {
		return !strings.ContainsFunc(id, func(c rune) bool {
			return (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && !strings.ContainsRune(punctuation, c)
		})
	}
	if r == nineCharacterIDs {
		return len(id) == shortID && madeOf("")
	}
	return id != "" && (own && r == ownOrPortableIDs || len(id) <= longID && madeOf("_-"))
}

// apply replaces, in calls and their results, each id that the rule forbids or
// that an earlier call has taken. It changes messages, but nothing they share.
func (r idRule) apply(messages []Message, model string) []Message {
	taken, replaced := map[string]bool{}, map[string]string{}
	for i := range messages {
		m := &messages[i]
		if id, ok := replaced[m.Answers]; ok && m.Role == Tool {
			m.Answers = id
		}
		m.Calls = slices.Clone(m.Calls)
		for j, call := range m.Calls {
			id := call.WireID
			for salt := len(taken); taken[id] || !r.allows(id, m.Model == model); salt++ {
				sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", salt, call.WireID))
				id = base32.StdEncoding.EncodeToString(sum[:])[:shortID] // which every rule allows
			}
			taken[id], replaced[call.WireID], m.Calls[j].WireID = true, id, id
		}
	}
	return messages
}
