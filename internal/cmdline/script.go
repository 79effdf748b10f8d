// Package cmdline says what a bash command line would do, so that the
// permission gate can judge it before it runs.
//
// It runs nothing, and touches the disk only to list and examine names. When
// in doubt it errs one way: it lists a command that might not run, calls a
// command harmless only if it knows every flag, and says so when the line
// holds more than can be read from its text.
//
// It sees the line, not the programs. What make or a script file goes on to
// run is beyond it, as is whatever changes on disk after it has looked.
package cmdline

// Script is what a command line would do.
type Script struct {
	// Commands holds every simple command, however deeply it is nested, and
	// those that another would start, as sudo, xargs and find -exec do.
	Commands []Command
	// Reads and Writes are the absolute targets of redirections, apart from
	// /dev/null, the standard streams and other descriptors.
	Reads, Writes []string
	// Guesses are the likely targets of the redirections that are known only at run time.
	Guesses []string
	// Opaque, if not empty, says why the fields above may not be all that
	// happens. No allow rule may pass such a line.
	Opaque string
	// Blind means that a program may run which cannot be named at all, so that
	// a deny rule could be missed. It implies Opaque.
	Blind bool
}

// Command is one program and its arguments.
type Command struct {
	// Words has quotes removed, and assignments and wrappers such as timeout
	// stripped. Globs, braces and words known only at run time stay as written.
	Words []string
	// Dynamic means that some word is known only at run time.
	Dynamic bool
	// LoopOperands are the absolute paths in the lists of the for loops whose variables the command expands.
	LoopOperands []string
	// Aliases are other spellings, on which deny and ask rules are tried too.
	Aliases [][]string
	// Harmless means that it only reads, and reads only Operands and Trees.
	Harmless bool
	// Operands are the absolute paths that its arguments may name: exactly
	// those if it is harmless, and otherwise whatever might be a path. They may
	// hold "..", which cannot be cleaned away until links are resolved.
	Operands []string
	// Trees are the Operands under which it reads every file's contents.
	Trees []string
	// Git has an entry for each directory in which it may run, if the program is git.
	Git []GitCall

	search *search // nil unless it is a recursive grep or ripgrep whose flags are all known
}
