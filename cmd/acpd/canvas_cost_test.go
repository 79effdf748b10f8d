package main

import (
	"math"
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

func TestCanvasGenerationsCountTowardMaxCost(t *testing.T) {
	b := newBoard(t, nil)
	configPath := filepath.Join(b.site.Data, "config.toml")
	config, err := os.ReadFile(configPath)
	if err != nil {
		t.Fatal(err)
	}
	prices := "[connections.studio.models.film]\nprice = { input = 0, output = 0.1 }\n"
	for _, model := range []string{"inline", "linked", "refuse", "hang"} {
		prices += "[connections.studio.models." + model + "]\nprice = { input = 10, output = 40 }\n"
	}
	b.site.WriteFile(configPath, "max_cost = 1\n"+string(config)+prices)
	b.edit(params{"op": "add", "id": "make", "kind": "generation", "text": "A fox.", "model": "studio/unpriced"})
	b.wantRefused("generate", b.with(params{"nodeId": "make"}), http.StatusBadRequest, "The price of studio/unpriced is unknown")

	expected := 0.0
	for _, step := range []struct {
		model, output string
		cost          float64
	}{
		{"inline", "image", 0.161}, // by its tokens
		{"linked", "image", 0.02},  // the provider's figure
		{"refuse", "image", 0},
		{"hang", "image", 0.4}, // cancelled, so estimated
		{"film", "video", 0.8},
	} {
		b.edit(params{"op": "set", "id": "make", "model": "studio/" + step.model, "output": step.output, "seconds": 8})
		b.call("generate", params{"nodeId": "make"})
		if <-b.studio.Orders; step.model == "hang" {
			b.call("cancel", params{"nodeId": "make"})
		}
		b.await(isOver)
		if expected += step.cost; math.Abs(b.Cost-expected) > 1e-9 {
			t.Fatalf("after %s the cost is %v, expected %v", step.model, b.Cost, expected)
		}
	}
	b.wantRefused("generate", b.with(params{"nodeId": "make"}), http.StatusBadRequest, "This canvas has cost $1.38, and its limit is $1.00")
}
