package event

// Usage counts tokens as the provider reported them.
type Usage struct {
	// Input is the whole prompt, what was read from or written to the cache included.
	Input        int `json:"input"`
	Cached       int `json:"cached"`
	CacheWritten int `json:"cache_written,omitempty"`
	Output       int `json:"output"`
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{Input: u.Input + v.Input, Cached: u.Cached + v.Cached, CacheWritten: u.CacheWritten + v.CacheWritten, Output: u.Output + v.Output}
}

// Meter is a session's gauges at one moment.
type Meter struct {
	// Used is how many tokens the model's view holds, and Window how many it can, if known.
	Used   int `json:"used"`
	Window int `json:"window,omitempty"`
	// Cost is what the session has cost so far, in US dollars.
	Cost float64 `json:"cost,omitempty"`
}

// PurposeInterrupted is [Spent.For] for attempts that were cancelled or failed, whatever they were for.
const PurposeInterrupted = "interrupted"

// Spent accounts for a model request that no [Replied] does.
type Spent struct {
	// For is its purpose, such as "summary".
	For   string `json:"for"`
	Model string `json:"model"`
	Usage Usage  `json:"usage,omitzero"`
	// Cost is in US dollars, and 0 if the price is unknown.
	Cost float64 `json:"cost,omitempty"`
}

// Overflowed records the window that a provider named as it refused a request.
// That holds while the session is open, and the model, the connection and what is assumed of them stay the same.
type Overflowed struct {
	Origin
	Window  int `json:"window"`
	Assumed int `json:"assumed,omitempty"`
}

func (Spent) Type() string      { return "spent" }
func (Overflowed) Type() string { return "overflowed" }
