package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"acpd/internal/connection"
	"acpd/internal/escape"
	"acpd/kernel"
	"acpd/sampler"
)

func modelsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models [FILTER]",
		Short: "List the models that can be used",
		Long: `List the models of each connection that has a key or needs none, or those whose
name holds FILTER. Prices are US dollars for a million tokens, and * marks the default.
~ marks a price that is estimated from the model's family.`,
		Args: atMostOne("give one word to filter by; to ask a question, put -p before it"),
		RunE: withService(func(ctx context.Context, service *kernel.Service, filter string) error {
			rows, err := findModels(ctx, service, filter)
			switch {
			case err != nil:
				return err
			case asJSON:
				return json.NewEncoder(os.Stdout).Encode(rows)
			}
			return printModels(rows)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array, which leaves out what is unknown")
	return cmd
}

type modelRow struct {
	Model            string   `json:"model"`
	Default          bool     `json:"default,omitempty"`
	ContextWindow    int      `json:"context_window,omitempty"`
	MaxInputTokens   int      `json:"max_input_tokens,omitempty"`
	MaxOutputTokens  int      `json:"max_output_tokens,omitempty"`
	Images           *bool    `json:"images,omitempty"`
	ThoughtLevels    []string `json:"thought_levels,omitzero"`
	Price            *price   `json:"price,omitempty"`
	IsPriceEstimated bool     `json:"price_estimated,omitempty"`
}

type price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	// LongPrompt holds the rates of a request with more than AboveInputTokens of input.
	LongPrompt       *price `json:"long_prompt,omitempty"`
	AboveInputTokens int    `json:"above_input_tokens,omitempty"`
}

func convertPrice(p *sampler.Price) *price {
	if p == nil {
		return nil
	}
	converted := &price{Input: p.Input, Output: p.Output, CacheRead: p.CacheRead, CacheWrite: p.CacheWrite}
	if tier := p.LongPrompt; tier != nil {
		converted.LongPrompt = convertPrice(&tier.Price)
		converted.LongPrompt.AboveInputTokens = tier.AboveInputTokens
	}
	return converted
}

func findModels(ctx context.Context, service *kernel.Service, filter string) (rows []modelRow, err error) {
	warnings, err := service.ConfigWarnings()
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		remark(warning)
	}
	reports, err := service.Survey(ctx)
	if err := errors.Join(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	usual, total := service.DefaultModel(), 0
	for _, report := range reports {
		if report.FirstKeyRefused {
			remark(fmt.Sprintf("connection %q: the key in %s is refused, so the stored one was tried", report.Name, report.KeyVariable))
		}
		if report.Err != nil && report.SetUp {
			remark(report.Err.Error())
		}
		if report.UnservedDefault != "" {
			remark(fmt.Sprintf("the default model %s is not on its server's list", escape.Controls(report.UnservedDefault)))
		}
		for _, m := range report.Models {
			if total++; strings.Contains(strings.ToLower(m.Name), strings.ToLower(filter)) {
				rows = append(rows, rowOf(m, m.Name == usual))
			}
		}
	}
	switch {
	case total == 0:
		return nil, errors.New(`no connection has a model: run "acpd login" to store an API key, or start a local server such as Ollama`)
	case len(rows) == 0:
		return nil, fmt.Errorf("no model's name holds %.80q; connections without a key are left out", filter)
	}
	return rows, nil
}

func rowOf(m connection.Model, isDefault bool) modelRow {
	return modelRow{m.Name, isDefault, m.Window, m.MaxInput, m.MaxOutput, m.Images, m.ThoughtLevels, convertPrice(m.Price), m.IsPriceEstimated}
}

func printModels(rows []modelRow) error {
	const unknown = "-"
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MODEL\tWINDOW\t$ IN\t$ OUT\tIMAGES")
	for _, row := range rows {
		name, window, input, output, images := escape.Controls(row.Model), unknown, unknown, unknown, unknown
		if row.Default {
			name += " *"
		}
		if row.ContextWindow > 0 {
			window = strconv.Itoa(row.ContextWindow)
		}
		if row.Price != nil {
			input, output = fmt.Sprintf("%.4g", row.Price.Input), fmt.Sprintf("%.4g", row.Price.Output)
		}
		if row.IsPriceEstimated {
			input, output = "~"+input, "~"+output
		}
		if row.Images != nil {
			images = map[bool]string{true: "yes", false: "no"}[*row.Images]
		}
		fmt.Fprintln(table, strings.Join([]string{name, window, input, output, images}, "\t"))
	}
	return table.Flush()
}
