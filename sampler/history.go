package sampler

import (
	"fmt"
	"slices"

	"acpd/event"
)

// The functions in this file make a history that any models wrote valid for
// one of them. Each looks only backwards from a message, so a longer history
// comes out beginning as the shorter did. None changes its argument.

// portableHistory returns a request's messages with what every dialect needs.
// Thought and Echo are left only on those whose reasoning the route's model reads.
func portableHistory(request Request, ids idRule) []Message {
	model := request.Route.Name()
	messages := slices.Clone(request.Messages)
	for i := range messages {
		m := &messages[i]
		if len(m.Echo) > 0 && request.omits(toSeals) || !m.IsReasoningSentTo(model) {
			m.Thought, m.Echo = "", nil
		}
		if request.Route.TextOnly && slices.ContainsFunc(m.Content, isImage) {
			m.Content = withoutImages(m.Content, "[An image stood here, but this model takes none.]")
		}
	}
	if len(request.Tools) == 0 {
		return callsAsText(messages)
	}
	return ids.apply(messages, model)
}

func isImage(c event.Content) bool { return c.Kind == event.ContentImage }

func withoutImages(content []event.Content, placeholder string) []event.Content {
	content = slices.Clone(content)
	for i, c := range content {
		if isImage(c) {
			content[i] = event.Text(placeholder)
		}
	}
	return content
}

// callsAsText retells calls and results in words, for a request that offers no
// tools. Bedrock, and gateways to it, reject calls to tools that are not defined.
func callsAsText(messages []Message) []Message {
	retold := make([]Message, 0, len(messages))
	for i, m := range messages {
		if len(m.Calls) > 0 {
			content := slices.Clone(m.Content)
			for _, call := range m.Calls {
				content = append(content, event.Text(fmt.Sprintf("[Call %s: %s %s]", call.WireID, call.Name, call.Arguments)))
			}
			m = Message{Role: Assistant, Content: content}
		}
		if m.Role == Tool {
			heading := "[Result of call %s:]"
			if m.Failed {
				heading = "[Call %s failed:]"
			}
			m = Message{Role: User, Content: append([]event.Content{event.Text(fmt.Sprintf(heading, m.Answers))}, m.Content...)}
		}
		// Some chat templates reject two user messages in a row.
		if m.Role == User && i > 0 && messages[i-1].Role == Tool {
			last := &retold[len(retold)-1]
			last.Content = append(last.Content, m.Content...)
			continue
		}
		retold = append(retold, m)
	}
	return retold
}

// imagesAfterResults moves the images in results to a user message, for where
// a result is only text. Nothing may come between a step's results, so that
// message follows the last of them.
func imagesAfterResults(messages []Message) []Message {
	if !slices.ContainsFunc(messages, func(m Message) bool { return slices.ContainsFunc(m.Content, isImage) }) {
		return messages
	}
	moved := make([]Message, 0, len(messages))
	var images []event.Content
	for i, m := range messages {
		if m.Role == Tool && slices.ContainsFunc(m.Content, isImage) {
			for _, c := range m.Content {
				if isImage(c) {
					images = append(images, event.Text("Image from tool call "+m.Answers+":"), c)
				}
			}
			if m.Content = slices.DeleteFunc(slices.Clone(m.Content), isImage); event.PlainText(m.Content) == "" {
				m.Content = []event.Content{event.Text("The result is an image, which follows.")}
			}
		}
		moved = append(moved, m)
		if len(images) > 0 && (i+1 == len(messages) || messages[i+1].Role != Tool) {
			moved, images = append(moved, Message{Role: User, Content: images}), nil
		}
	}
	return moved
}

// repliesAfterResults puts a word from the assistant between a result and a user message.
func repliesAfterResults(messages []Message) []Message {
	bridged := make([]Message, 0, len(messages))
	for i, m := range messages {
		if m.Role == User && i > 0 && messages[i-1].Role == Tool {
			bridged = append(bridged, Message{Role: Assistant, Content: []event.Content{event.Text("I have the results.")}})
		}
		bridged = append(bridged, m)
	}
	return bridged
}
