package toolbridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"acpd/event"
)

// A search describes its best matches, and only names the next ones.
const (
	maxDescribed     = 12
	describedBytes   = 16_000
	maxNamed         = 100
	maxWordsInSearch = 50
)

type searchArgs struct {
	Query string `json:"query"`
}

func (r Registry) planSearch(_ Workspace, args searchArgs) (Action, error) {
	return Action{
		Title: "Look up tools: " + args.Query, Kind: event.KindSearch,
		Access: []Access{{Verb: Attend}},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			best, others, missing := r.search(ctx, args.Query)
			text := describe(best, others)
			if missing != nil {
				text += "\nTools may be missing: " + missing.Error()
			}
			return event.Result{Content: []event.Content{event.Text(text)}, Failed: len(best) == 0}, ctx.Err()
		},
	}, nil
}

// search returns the deferred tools that a query names or, failing that, that its words fit.
// It waits for a family only if the query could be about one of its members.
func (r Registry) search(ctx context.Context, query string) (best, others Registry, missing error) {
	words := strings.FieldsFunc(query, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '-' })
	words = words[:min(len(words), maxWordsInSearch)]
	awaited := false
	for _, word := range words {
		if slices.ContainsFunc(r, func(tool Tool) bool { return tool.IsFamily() && tool.Covers(word) }) {
			_, err := r.unfold(ctx, word)
			awaited, missing = true, cmp.Or(missing, err)
		}
	}
	tools := r.Present().onlyDeferred()
	if named := tools.named(words); len(named) > 0 {
		return named, nil, missing
	}
	if !awaited {
		tools, missing = r.unfold(ctx, "")
	}
	best, others = tools.onlyDeferred().rank(words)
	return best, others, missing
}

func (r Registry) onlyDeferred() Registry {
	return slices.DeleteFunc(slices.Clone(r), func(tool Tool) bool { return !tool.deferred })
}

func (r Registry) named(words []string) Registry {
	return slices.DeleteFunc(slices.Clone(r), func(tool Tool) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return tool.isCalled(word) || strings.EqualFold(word, tool.name) })
	})
}

func describe(best, others Registry) string {
	if len(best) == 0 {
		return "No tool matches. Search for one of the names in " + SearchName + "'s description."
	}
	var text strings.Builder
	var names []string
	for i, tool := range slices.Concat(best, others) {
		if i < min(len(best), maxDescribed) && text.Len() < describedBytes {
			fmt.Fprintf(&text, "## %s\n%s\nArguments: %s\n\n", tool.name, strings.TrimSpace(tool.description), tool.schema())
		} else {
			names = append(names, tool.name)
		}
	}
	text.WriteString("Call these through " + UseName + ".")
	if len(names) > maxNamed {
		names = append(names[:maxNamed], fmt.Sprintf("and %d more", len(names)-maxNamed))
	}
	if len(names) > 0 {
		text.WriteString("\nThese match too; search for one by name to see it: " + strings.Join(names, ", "))
	}
	return text.String()
}
