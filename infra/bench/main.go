// Command bench measures Parley beside its peers, in one run against one mock
// provider, and prints each figure beside its target. It needs Linux, and is run
// from the repository's root once install-peers.sh has been.
//
// It exits with status 1 if a target is missed or any reply is wrong.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"parley/shared/extract/reader"
)

// runLimit ends a run that is stuck.
const runLimit = 30 * time.Minute

// bench is one run.
type bench struct {
	seed      uint64
	duration  time.Duration
	only      string
	data      string
	withPeers bool

	root    string // the repository
	scratch string // on the repository's disk, since a sync costs nothing in a /tmp in memory
	mockURL string
	prose   *prose
	report  report
}

func main() {
	reader.ServeIfChild()
	// The load and the mock share the cores with what they measure, so they trade memory for CPU.
	debug.SetGCPercent(800)
	b := &bench{}
	flag.Uint64Var(&b.seed, "seed", rand.Uint64N(1_000_000), "the seed of the inputs; a new one by default")
	flag.DurationVar(&b.duration, "duration", 2*time.Second, "how long each load lasts")
	flag.StringVar(&b.only, "only", "", "run only one section, and only its cases with this text: SECTION[/TEXT]")
	flag.BoolVar(&b.withPeers, "peers", true, "measure the peers too")
	flag.StringVar(&b.data, "data", "", "the folder of the evaluations' data sets, which adds search and extraction")
	write := flag.Bool("write", false, "put the figures in "+docPath+", and draw its chart")
	mockAddr := flag.String("mock", "", "only serve the mock provider, on this address")
	floorAddr := flag.String("floor", "", "only serve the bare proxy, on this address")
	flag.Parse()

	var err error
	switch {
	case *mockAddr != "":
		err = serveMock(*mockAddr)
	case *floorAddr != "":
		err = serveFloor(*floorAddr)
	case *write && (b.only != "" || !b.withPeers):
		err = errors.New("-write needs a whole run, so that the page never mixes two")
	default:
		err = b.run(*write)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(write bool) error {
	// Otherwise a closed pipe, as after `| head`, would end this process and leave its servers running.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	if err := b.build(ctx); err != nil {
		return err
	}
	var err error
	if b.scratch, err = os.MkdirTemp(b.tool("bench"), "run-"); err != nil {
		return err
	}
	mock, err := b.startMock(ctx)
	if err != nil {
		return err
	}
	defer mock.stop()

	b.report.describeRun(b.seed, b.duration, b.data != "")
	if err := b.runSections(ctx); err != nil {
		return fmt.Errorf("%w (the logs are in %s)", err, b.scratch)
	}
	if refusals, _ := os.ReadFile(mock.log); len(refusals) > 0 {
		fmt.Fprintf(os.Stderr, "The mock logged:\n%.2000s", refusals)
	}
	if write {
		err = b.report.write(b.root)
	}
	return errors.Join(err, os.RemoveAll(b.scratch), b.report.outcome())
}

func (b *bench) runSections(ctx context.Context) error {
	sections := []struct {
		name string
		run  func(context.Context) error
	}{
		{"completions", b.completions}, {"turns", b.turns}, {"formats", b.formats}, {"waits", b.waits}, {"functions", b.functions},
		{"bill", b.bill}, {"growth", b.growth}, {"chats", b.chats}, {"streams", b.streams}, {"panels", b.panels}, {"routes", b.routes}, {"command", b.command},
		{"search", b.search}, {"extraction", b.extraction},
	}
	wanted, _, _ := strings.Cut(b.only, "/")
	var names []string
	for i, section := range sections {
		if wanted != "" && wanted != section.name {
			names = append(names, section.name)
			continue
		}
		b.prose = newProse(b.seed, uint64(i))
		began := time.Now()
		if err := section.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", section.name, err)
		}
		fmt.Fprintf(os.Stderr, "%s took %.0f s\n", section.name, time.Since(began).Seconds())
	}
	if len(names) == len(sections) {
		return fmt.Errorf("-only must name one of %s", strings.Join(names, ", "))
	}
	return nil
}

// wants reports whether -only lets a case run.
func (b *bench) wants(name string) bool {
	_, text, _ := strings.Cut(b.only, "/")
	return strings.Contains(name, text)
}

func (b *bench) tool(path ...string) string {
	return filepath.Join(b.root, ".tools", filepath.Join(path...))
}
