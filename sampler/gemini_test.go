package sampler

import (
	"strings"
	"testing"
)

func TestGeminiThoughtsAreShownAndNotReplayed(t *testing.T) {
	thinks := func(text string) string {
		return delta(`{"content":"` + text + `","extra_content":{"google":{"thought":true}}}`)
	}
	for _, stream := range []string{
		thinks("<thought>H") + thinks("m") + thinks("m") + says("</thought>Ye", "s"),
		thinks("Hmm") + says("Yes"),
		thinks("<thought>Hmm</thought>Yes"),
	} {
		request := helloTo("gemini", Chat)
		h := ask(t, start(t, streaming(stream+finish("stop")+done)), request)
		if h.outline() != `stop (Hmm) "Yes"` || strings.Contains(encoded(t, h.continuing(request)), "Hmm") {
			t.Errorf("got %s, echo %s", h.outline(), h.Echo)
		}
	}
}
