package persist

import "os"

// abandon releases the file of a database that panicked.
func abandon(file *os.File) { _ = file.Close() }
