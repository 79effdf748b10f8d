//go:build !linux && !windows

package headless

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const lsofTimeout = 10 * time.Second

// hasProducer reports whether this process's stdin is the stdout or stderr of another process, as in
// a shell pipeline. A CI runner or a parent program holds the write end under another descriptor.
func hasProducer(ctx context.Context, _ *os.File) bool {
	ctx, cancel := context.WithTimeout(ctx, lsofTimeout)
	defer cancel()
	// lsof prints the address of a pipe's end as d0x…, and the address of its peer as n->0x….
	listFields := func(args ...string) []string {
		output, _ := exec.CommandContext(ctx, "lsof", append([]string{"-n", "-P", "-w", "-F", "dn"}, args...)...).Output() // it exits with 1 after partial output
		return strings.Split(string(output), "\n")
	}
	for _, field := range listFields("-a", "-p", strconv.Itoa(os.Getpid()), "-d", "0") {
		if peer, found := strings.CutPrefix(field, "n->"); found {
			return slices.Contains(listFields("-d", "1,2"), "d"+peer)
		}
	}
	return false
}
