package event

import (
	"cmp"
	"net/url"
	"path"
	"strings"
)

// TextWithMentions is [PlainText] with "@name" for each link or resource, as the user typed the prompt.
func TextWithMentions(content []Content) string {
	var text strings.Builder
	var previous ContentKind
	for _, part := range content {
		switch part.Kind {
		case ContentText:
			if previous == ContentText {
				text.WriteString("\n\n")
			} else if previous != "" && startsWithWord(part.Data.Value) {
				text.WriteByte(' ')
			}
			text.WriteString(part.Data.Value)
		case ContentImage:
			continue
		default:
			if typed := text.String(); typed != "" && !strings.ContainsAny(typed[len(typed)-1:], " \t\n(") {
				text.WriteByte(' ')
			}
			text.WriteString("@" + cmp.Or(part.Name, getBaseName(part.URI)))
		}
		previous = part.Kind
	}
	return text.String()
}

func startsWithWord(text string) bool {
	return text != "" && !strings.ContainsAny(text[:1], " \t\n.,:;!?)'")
}

func getBaseName(uri string) string {
	if parsed, err := url.Parse(uri); err == nil && parsed.Path != "" {
		return path.Base(parsed.Path)
	}
	return uri
}
