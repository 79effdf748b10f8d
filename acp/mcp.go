package acp

import "acpd/kernel"

type mcpCapabilities struct {
	HTTP bool `json:"http"`
	SSE  bool `json:"sse"`
}

func mcpOffered() mcpCapabilities { return mcpCapabilities{HTTP: true, SSE: true} }

// mcpServer has no type if it is for stdio. One that cannot be used fails like any other, and the session goes on.
type mcpServer struct {
	Type    string     `json:"type"`
	Name    string     `json:"name"`
	Command string     `json:"command"`
	Args    []string   `json:"args"`
	Env     namedTexts `json:"env"`
	URL     string     `json:"url"`
	Headers namedTexts `json:"headers"`
}

type namedTexts []struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (texts namedTexts) byName() map[string]string {
	values := map[string]string{}
	for _, text := range texts {
		values[text.Name] = text.Value
	}
	return values
}

func (s mcpServer) forKernel() kernel.MCPServer {
	return kernel.MCPServer{Name: s.Name,
		Type: s.Type, Command: s.Command, Args: s.Args, Env: s.Env.byName(), URL: s.URL, Headers: s.Headers.byName()}
}
