package sampler_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"acpd/event"
	"acpd/sampler"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Let me "}}]}

data: {"choices":[{"delta":{"content":"look.\n"}}]}

data: {"choices":[{"delta":{"tool_calls":[{"id":"1","function":{"name":"glob","arguments":"{\"pattern\":\"*.go\"}"}}]}}]}

data: [DONE]

`)
	}))
	defer server.Close()

	model := sampler.Start()
	defer model.Stop()

	request := sampler.Request{
		Route:    sampler.Route{Connection: "local", Model: "small", Dialect: sampler.Chat, BaseURL: server.URL + "/v1", Client: sampler.NewClient()},
		Messages: []sampler.Message{{Role: sampler.User, Content: []event.Content{event.Text("What is here?")}}},
	}
	reply, err := model.Sample(context.Background(), request, func(p sampler.Progress) error {
		if p.Retry != nil {
			fmt.Println("starting again:", p.Retry.Cause)
		}
		fmt.Print(p.Text)
		return nil
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, call := range reply.Calls {
		fmt.Println(call.Name, call.Arguments)
	}
	// Output:
	// Let me look.
	// glob {"pattern":"*.go"}
}
