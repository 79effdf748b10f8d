package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"acpd/internal/escape"
	"acpd/internal/transcript"
	"acpd/kernel"
)

type sessionRow struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Dir     string    `json:"dir"`
	Updated time.Time `json:"updated"`
}

type hitRow struct {
	sessionRow
	transcript.Findings
}

// printRows prints a JSON array, or else a table. If that would be empty, it remarks so.
func printRows[Row any](rows []Row, asJSON bool, none string, heads []string, cells func(Row) []string) error {
	if asJSON {
		return printJSON(rows)
	} else if len(rows) == 0 {
		remark(none)
		return nil
	}
	out := bufio.NewWriter(os.Stdout)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(heads, "\t"))
	for _, row := range rows {
		line := cells(row)
		for i := range line {
			line[i] = cell(line[i])
		}
		fmt.Fprintln(table, strings.Join(line, "\t"))
	}
	_ = table.Flush() // out keeps the error
	return out.Flush()
}

func printHits(hits []kernel.Hit, asJSON bool) error {
	var rows []hitRow
	var text strings.Builder
	for _, hit := range hits {
		rows = append(rows, hitRow{sessionRow{hit.ID, hit.Title, hit.Dir, hit.Updated}, hit.Findings})
		fmt.Fprintf(&text, "%s  %s  %s  %s\n", hit.ID, localTime(hit.Updated), cell(hit.Dir), cell(hit.Title))
		for _, snippet := range hit.Snippets {
			fmt.Fprintf(&text, "  %s: %s\n", snippet.In, snippet.Text)
		}
		if more := hit.Matches - len(hit.Snippets); more > 0 {
			fmt.Fprintf(&text, "  and %d more\n", more)
		}
	}
	if asJSON {
		return printJSON(rows)
	} else if len(hits) == 0 {
		remark("no session holds that text.")
	}
	_, err := os.Stdout.WriteString(text.String())
	return err
}

func printJSON[Row any](rows []Row) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(append([]Row{}, rows...)) // never null
}

// cell keeps a title or path within its column.
func cell(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(escape.Controls(text))
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }
