package samlocal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"parley/infra/stack"
)

// stopTime is how long sam gets to remove its containers.
const stopTime = time.Minute

// samServer is a process of `sam local`.
type samServer struct {
	command string
	host    string
	port    int

	interrupt context.CancelFunc
	ended     chan struct{}
	err       error // set once ended is closed
}

func (s *samServer) address() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }
func (s *samServer) url() string     { return "http://" + s.address() }

func (s *samServer) start(variablesFile, profile, accessKeyID string, log io.Writer) error {
	root, err := stack.Root()
	if err != nil {
		return err
	}
	// Otherwise await would take whoever has the port for sam.
	listener, err := net.Listen("tcp", s.address())
	if err != nil {
		return err
	}
	if err := listener.Close(); err != nil {
		return err
	}

	args := []string{
		"local", s.command, "--host", s.host, "--port", strconv.Itoa(s.port),
		"--template", ".aws-sam/build/template.yaml", "--env-vars", variablesFile, "--warm-containers", "LAZY",
		"--parameter-overrides", "Architecture=" + strings.Replace(runtime.GOARCH, "amd64", "x86_64", 1) + " Profile=" + profile,
	}
	if image := os.Getenv("SAM_INVOKE_IMAGE"); image != "" {
		args = append(args, "--invoke-image", image, "--skip-pull-image")
	}
	var running context.Context
	running, s.interrupt = context.WithCancel(context.Background())
	process := exec.CommandContext(running, filepath.Join(root, "infra/tools/sam.sh"), args...)
	process.Dir = root
	process.Env = environment(accessKeyID)
	process.Stdout, process.Stderr = log, log
	// In a group of its own, sam gets one interrupt, ours. A second would end its cleaning up.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	process.WaitDelay = stopTime
	if err := process.Start(); err != nil {
		return err
	}
	s.ended = make(chan struct{})
	go func() {
		s.err = process.Wait()
		close(s.ended)
	}()
	return nil
}

// environment keeps the user's AWS account out: sam hands whatever credentials
// it finds to the containers.
func environment(accessKeyID string) []string {
	variables := []string{"AWS_ACCESS_KEY_ID=" + accessKeyID, "AWS_SECRET_ACCESS_KEY=local", "AWS_DEFAULT_REGION=us-east-1"}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "AWS_") {
			variables = append(variables, variable)
		}
	}
	return variables
}

// await returns once the server listens.
func (s *samServer) await(ctx context.Context) error {
	for {
		if connection, err := net.Dial("tcp", s.address()); err == nil {
			return connection.Close()
		}
		select {
		case <-s.ended:
			return fmt.Errorf("sam local %s ended before it listened; see its log", s.command)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *samServer) stop() error {
	s.interrupt()
	<-s.ended
	if s.err != nil && !errors.Is(s.err, context.Canceled) {
		return fmt.Errorf("sam local %s: %w", s.command, s.err)
	}
	return nil
}
