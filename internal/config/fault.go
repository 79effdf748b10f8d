package config

import "fmt"

// Fault is something that the user has set up and that does not work.
type Fault struct {
	// Place is the connection, or the file and line, that it is about. It may be empty.
	Place         string
	Cause, Remedy string
}

func (f *Fault) Error() string {
	if f.Place == "" {
		return f.Cause + "; " + f.Remedy
	}
	return f.Place + ": " + f.Cause + "; " + f.Remedy
}

// Explain returns what is wrong, and how to mend it.
func (f *Fault) Explain() (cause, remedy string) { return f.Cause, f.Remedy }

// FaultOf returns a fault of the connection with this name.
func FaultOf(connection, cause, remedy string) *Fault {
	return &Fault{fmt.Sprintf("connection %q", connection), cause, remedy}
}

func (c *Config) place(line int) string { return fmt.Sprintf("%s:%d", c.Path, line) }
