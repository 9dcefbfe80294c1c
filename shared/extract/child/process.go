package child

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/extract/wire"
)

// process is one child.
type process struct {
	pid      int
	requests *gob.Encoder
	replies  *gob.Decoder

	// life ends when the child is killed, and its cause says why.
	life context.Context
	kill context.CancelCauseFunc

	// exit is set before exited is closed.
	exit   error
	exited chan struct{}

	// retirement is set while the child is idle. The Extractor's lock guards it.
	retirement *time.Timer
}

type exchange struct {
	reply wire.Reply
	err   error
}

// start runs a child. Its standard error is dropped, because a crash report may
// quote the file. It sets no SysProcAttr, most of which Lambda refuses.
func start(command []string, budget int64) (*process, error) {
	child := &process{exited: make(chan struct{})}
	child.life, child.kill = context.WithCancelCause(context.Background())
	cmd := exec.CommandContext(child.life, command[0], command[1:]...)
	// The collector works harder before the parent has cause to kill the process.
	cmd.Env = append(environment(), fmt.Sprint("GOMEMLIMIT=", budget/2))
	if isSmall(budget) {
		// Each further thread that compiles the PDF engine takes 50 MB.
		cmd.Env = append(cmd.Env, "GOMAXPROCS=1")
	}

	started := make(chan error)
	go func() {
		// Linux ties a child's life to the thread that started it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := child.connect(cmd)
		started <- err
		if err == nil {
			child.exit = cmd.Wait()
		}
		child.kill(nil)
		close(child.exited)
	}()
	return child, <-started
}

func (p *process) connect(cmd *exec.Cmd) error {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.pid, p.requests, p.replies = cmd.Process.Pid, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return nil
}

// environment passes on only what locates the cache and temporary folders, so
// that no key reaches the code that parses strangers' files.
func environment() []string {
	variables := []string{wire.ChildVariable + "=1"}
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "TMPDIR", "LocalAppData", "TEMP", "TMP"} {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}

func (p *process) exchange(file extract.File) exchange {
	var outcome exchange
	if outcome.err = p.requests.Encode(file); outcome.err == nil {
		outcome.err = p.replies.Decode(&outcome.reply)
	}
	return outcome
}

// exitError makes sure that a child which did not answer is gone, and says why.
func (p *process) exitError() error {
	p.kill(nil)
	<-p.exited
	// A bare Canceled is what kill(nil) leaves: nobody had a reason.
	if reason := context.Cause(p.life); errors.Unwrap(reason) != nil || !errors.Is(reason, context.Canceled) {
		return reason
	}
	return domain.Invalidf("The reader stopped on this file, which may be damaged").
		Because(errors.Join(errors.New("child: ended without a reply"), p.exit))
}

func (p *process) usable() bool { return p.life.Err() == nil }

func (p *process) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
