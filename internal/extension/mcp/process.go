package mcp

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/internal/proc"
)

// process is a server that acpd has started. The SDK's own way to start one would leave it running after kill -9.
type process struct {
	*pipes
	tail    tail
	working sync.WaitGroup
	// exited is closed once exit is set and all output has been read.
	exited chan struct{}
	exit   proc.Exit
}

// spawn starts the link's server, which ends with the link's life at the latest.
func (l *link) spawn(runner *proc.Runner, s settings) (sdk.Transport, error) {
	program, err := findProgram(s)
	if err != nil {
		return nil, lasting{err}
	}
	theirIn, stdin, errIn := os.Pipe()
	stdout, theirOut, errOut := os.Pipe()
	stderr, theirErr, errErr := os.Pipe()
	defer closeAll(theirIn, theirOut, theirErr)
	var running *proc.Process
	if err = errors.Join(errIn, errOut, errErr); err == nil {
		running, err = runner.Start(l.life, proc.Command{Args: append([]string{program}, s.args...), Dir: s.dir, Env: s.env, Stdin: theirIn, Stdout: theirOut, Stderr: theirErr})
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}

	p := &process{pipes: newPipes(), tail: tail{redactor: s.redactors.all}, exited: make(chan struct{})}
	var reading sync.WaitGroup
	reading.Go(func() { p.receive(stdout, p.tail.add) })
	reading.Go(func() { p.tail.follow(stderr) })
	p.working.Go(func() { p.send(stdin) })
	p.working.Go(func() {
		defer close(p.exited)
		p.exit, _ = running.Wait() // if its fate is unknown, the link's error will do
		// A stranger may have been handed the pipes, so their end cannot be awaited.
		last := time.Now().Add(farewell)
		_, _ = stdout.SetReadDeadline(last), stderr.SetReadDeadline(last)
		reading.Wait()
		closeAll(stdin, stdout, stderr)
	})
	l.process = p
	return p.pipes, nil
}

// wait closes the server's stdin, which asks it to end, and returns once it has.
func (p *process) wait() {
	_ = p.Close()
	p.working.Wait()
}

// explain adds to shown, which stands for err, what is known once the process has ended.
func (p *process) explain(err, shown error) error {
	<-p.exited
	switch {
	case p.readErr != nil:
		shown = p.readErr
	case !isHangUp(err) || p.exit.Stopped:
	case p.exit.Signal != "":
		shown = fmt.Errorf("it was ended by %s", p.exit.Signal)
	default:
		shown = fmt.Errorf("it exited with code %d", p.exit.Code)
	}
	if words := p.tail.String(); words != "" {
		return fmt.Errorf("%w. It printed: %s", shown, words)
	}
	return shown
}

// findProgram goes by the server's PATH, as acpd's own may be the bare one of a desktop's launcher.
func findProgram(s settings) (string, error) {
	if info, err := os.Stat(s.dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("its directory %s does not exist", s.redactors.shown(s.dir))
	}
	if filepath.IsAbs(s.command) {
		if program, err := exec.LookPath(s.command); err == nil {
			return program, nil
		}
		return "", fmt.Errorf("%s is missing, or is not a program", s.redactors.shown(s.command))
	}
	path, _ := lookUp(s.env, "PATH")
	for _, dir := range filepath.SplitList(path) {
		if program, err := exec.LookPath(filepath.Join(dir, s.command)); err == nil && filepath.IsAbs(dir) {
			return program, nil
		}
	}
	if word, _, more := strings.Cut(s.command, " "); more {
		return "", fmt.Errorf("its command holds more than a program's name; give what follows %s as args", s.redactors.shown(word))
	}
	return "", fmt.Errorf("the program %s is not on PATH; install it, or give its whole path", s.redactors.shown(s.command))
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
