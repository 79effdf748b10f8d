package restore

// adopt has nothing to do: a new file inherits its directory's access list.
func adopt(_, _ string) {}
