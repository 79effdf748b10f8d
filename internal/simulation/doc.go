// Package simulation holds the tests that throw everything at acpd at once.
//
// TestSimulation runs the whole agent, from ACP to the model's HTTP, in a
// synctest bubble, under a seeded storm of prompts, faults and restarts.
// TestKills does the same to the real binary with kill -9. Both are short by
// default; the flags -seeds and -kills make them long.
package simulation
