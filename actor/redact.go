package actor

import (
	"fmt"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/secrets"
	"acpd/toolbridge"
)

// newRedactorFactory returns a function that builds the redactor for the output of c, which has been admitted.
func (c *call) newRedactorFactory() func() *secrets.Redactor {
	var approvedFiles []string
	if c.ruling.Outcome == event.Asked && c.workspace.Discloses(c.Action) {
		approvedFiles = c.listTargets(toolbridge.Read, toolbridge.Write)
	}
	return c.workspace.NewRedactorFactory(c.Access, approvedFiles...)
}

func (c *call) listTargets(verbs ...toolbridge.Verb) (targets []string) {
	for _, access := range c.Access {
		if slices.Contains(verbs, access.Verb) {
			targets = append(targets, access.Target)
		}
	}
	return targets
}

// checkPlaceholders returns an error if c could store the placeholder of a secret in a file that does not have it already.
func (c *call) checkPlaceholders() error {
	if c.ruling.Harmless {
		return nil
	}
	storedText := c.Arguments
	if c.StoredText != nil {
		storedText = *c.StoredText
	}
	for _, placeholder := range c.workspace.Catalog.ListPlaceholders(storedText) {
		isLiteral := slices.ContainsFunc(c.listTargets(toolbridge.Write), func(path string) bool { return strings.Contains(secrets.ReadFile(path), placeholder) })
		if !isLiteral {
			return fmt.Errorf("its arguments contain %s, which is a placeholder for a secret and not the real text. "+
				"Edit only the text around the secret, or refer to it by its variable", placeholder)
		}
	}
	return nil
}

func redactContent(redactor *secrets.Redactor, content []event.Content) []event.Content {
	content = slices.Clone(content)
	for i, part := range content {
		if part.Kind == event.ContentText || part.Kind == event.ContentResource {
			content[i].Data = redactBlob(redactor, part.Data)
		}
	}
	return content
}

func redactDiffs(redactor *secrets.Redactor, diffs []event.Diff) []event.Diff {
	diffs = slices.Clone(diffs)
	for i, diff := range diffs {
		diffs[i].Old, diffs[i].New = redactBlob(redactor, diff.Old), redactBlob(redactor, diff.New)
	}
	return diffs
}

func redactBlob(redactor *secrets.Redactor, blob event.Blob) event.Blob {
	if redacted := redactor.Redact(blob.Value); redacted != blob.Value {
		return event.NewBlob(redacted)
	}
	return blob
}
