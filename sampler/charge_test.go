package sampler

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"acpd/event"
)

func TestInterruptedAttemptsAreCharged(t *testing.T) {
	started := data(`{"type":"message_start","message":{"usage":{"input_tokens":50,"output_tokens":1}}}`)
	const sevenBytes, overloaded = "1234567", `{"type":"error","error":{"type":"overloaded_error","message":"Busy"}}`
	for name, test := range map[string]struct {
		dialect          string
		response         http.HandlerFunc
		retryCost, final float64
	}{
		"rejected":                {Chat, rejects(503), 0, 0},
		"error before any output": {Messages, sends(data(overloaded)), 0, 0},
		"dropped text":            {Chat, drops(says(sevenBytes)), 40 + 30 + 20, 0},
		"dropped arguments":       {Messages, drops(started + uses(0, "a", sevenBytes)), 50 + 20, 0},
		"failed with usage":       {Responses, sends(ended("failed", `"usage":{"input_tokens":5,"output_tokens":3}`)), 5 + 30, 0},
		"blocked mid-stream":      {Responses, sends(piece(0, "output_text", sevenBytes) + ended("failed", `"error":{"code":"bio_policy","message":"No."}`)), 0, 90},
		"cancelled mid-stream":    {Messages, holds(started + writes(0, sevenBytes)), 0, 70},
		"cancelled in silence":    {Responses, holds(""), 0, 70},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				answers := map[string]string{Chat: says("Hi") + done, Responses: ended("completed", ""), Messages: stops("end_turn")}
				request := helloTo("", test.dialect)
				request.Route.Price, request.EstimatedUsage = &Price{Input: 1e6, CacheRead: 0.5e6, Output: 10e6}, event.Usage{Input: 100, Cached: 60}
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				var h heard
				h.Reply, h.err = serve(t, test.response, sends(answers[test.dialect])).Sample(ctx, request, h.report)
				retryCost := 0.0
				for _, retry := range h.retries {
					retryCost += retry.Charge.Cost
				}
				if retryCost != test.retryCost || h.Interrupted.Cost != test.final {
					t.Errorf("retries cost %v and the end %v (%v), expected %v and %v", retryCost, h.Interrupted.Cost, h.err, test.retryCost, test.final)
				}
			})
		})
	}
}

func TestOneHourCacheWritesCostTwiceTheInput(t *testing.T) {
	stream := data(`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_creation_input_tokens":100}}}`) + stops("end_turn")
	request := sampleRequest("anthropic", Messages)
	request.Route.OneHourCache = true
	request.Route.Price = &Price{Input: 1e6, LongPrompt: &PriceTier{AboveInputTokens: 50, Input: 2e6, CacheWrite: 2.5e6}}
	if h := ask(t, start(t, streaming(stream)), request); h.Cost != 2+400 {
		t.Errorf("the cost is %v (%v)", h.Cost, h.err)
	}
}
