// Package calendar has a bug on purpose, for an agent to mend.
package calendar

// IsLeap reports whether February has 29 days.
func IsLeap(year int) bool {
	return year%4 == 0
}
