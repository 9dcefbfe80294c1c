// Package moto runs moto, an emulator of AWS, and makes a stage's table, bucket,
// queues and secret on it as template.yaml describes them.
package moto

import (
	"bufio"
	"cmp"
	_ "embed" // for the server's script
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"parley/infra/stack"
)

const (
	region = "us-east-1"
	// dummyCredential serves as the secret, which moto does not check, and as the key id of an open server.
	dummyCredential = "local"
)

//go:embed server.py
var script string

// Server is a running moto. It serves one request at a time, so a long poll
// of a queue holds up everything else.
type Server struct {
	URL string
	// AccessKeyID is the key that clients name.
	AccessKeyID string

	process *exec.Cmd
	stdin   io.Closer
}

// Start runs the checkout's moto on a free port of a local address. It ends
// with this process at the latest. It serves only the clients that name
// accessKeyID, or anyone if that is empty.
func Start(host, accessKeyID string) (*Server, error) {
	root, err := stack.Root()
	if err != nil {
		return nil, err
	}
	process := exec.Command(filepath.Join(root, ".tools/moto/bin/python"), "-P", "-c", script, host)
	process.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "REQUIRED_ACCESS_KEY_ID="+accessKeyID)
	process.Stderr = os.Stderr
	stdin, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, fmt.Errorf("start moto (infra/tools/install.sh moto installs it): %w", err)
	}

	server := &Server{AccessKeyID: cmp.Or(accessKeyID, dummyCredential), process: process, stdin: stdin}
	port, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("moto ended before it listened: %w", errors.Join(err, server.Close()))
	}
	server.URL = "http://" + net.JoinHostPort(host, strings.TrimSpace(port))
	return server, nil
}

// Close ends the server, and with it all that it holds.
func (s *Server) Close() error {
	return errors.Join(s.stdin.Close(), s.process.Wait())
}

// Config points AWS clients at the server. It reads nothing from the
// environment, so a client cannot reach a real account.
func (s *Server) Config() aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: aws.String(s.URL),
		Credentials:  credentials.NewStaticCredentialsProvider(s.AccessKeyID, dummyCredential, ""),
	}
}
