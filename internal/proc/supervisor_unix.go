//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// supervisor is acpd's handle on a supervisor process.
type supervisor struct {
	cmd    *exec.Cmd
	socket *os.File
}

// startSupervisor passes env on only in case binary is a wrapper that needs it.
func startSupervisor(binary string, env []string) (*supervisor, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := exec.Command(binary, SupervisorArg)
	cmd.Args[0] = "acpd"                 // for ps, which would show /proc/self/exe
	cmd.Env = append([]string{}, env...) // not nil, which would mean acpd's own
	cmd.Stdin = theirs
	// Editors kill acpd's whole process group, and the supervisor must survive that.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	return &supervisor{cmd: cmd, socket: ours}, nil
}

// dismiss ends a supervisor that has no command to look after.
func (s *supervisor) dismiss() {
	s.socket.Close()
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

func socketPair() (a, b *os.File, err error) {
	// macOS cannot set close-on-exec atomically, so no fork may come between.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "supervisor"), os.NewFile(uintptr(fds[1]), "acpd"), nil
}
