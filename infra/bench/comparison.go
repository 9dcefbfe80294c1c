package main

import (
	"math"
	"slices"
)

// comparison lays out the completions' figures: a table for each measure, a column for each server.
type comparison struct {
	report                         *report
	names                          []string
	cpu, throughput, added, tokens *table
}

func newComparison(r *report, servers []*server) *comparison {
	c := &comparison{report: r, names: namesOf(servers)}
	header := func(first string) *table {
		return newTable(slices.Concat([]string{first}, c.names, []string{"Lead", "Target"})...)
	}
	c.cpu, c.throughput = header("CPU a request, ms"), header("Requests a second")
	c.added, c.tokens = header("Added latency, ms"), header("Added to the first token, ms")
	return c
}

func namesOf(servers []*server) []string {
	names := make([]string, len(servers))
	for i, s := range servers {
		names[i] = s.name
	}
	return names
}

func (c *comparison) add(w workload, measured []figures) {
	each := func(of func(figures) float64) []float64 {
		values := make([]float64, len(measured))
		for i, one := range measured {
			values[i] = of(one)
		}
		return values
	}
	cpu := each(func(f figures) float64 { return ms(f.cpu) })
	row := func(t *table, name string, values []float64, over leadOver, stated float64) {
		c.report.compare(t, name, c.names, values, over, func(peer int) float64 {
			if w.newTools {
				return stated
			}
			return c.target(values, peer, over, stated)
		})
	}
	row(c.cpu, w.name, cpu, lessIsBetter, w.targets.cpu)
	row(c.throughput, w.name, each(func(f figures) float64 { return f.perSecond }), moreIsBetter, w.targets.throughput)
	// A long stream can end sooner through a server that joins its writes than from the mock alone.
	if w.tokens == shortReply {
		row(c.added, w.name+", p50", each(func(f figures) float64 { return ms(f.p50) }), lessIsBetter, w.targets.latency)
		row(c.added, w.name+", p99", each(func(f figures) float64 { return ms(f.p99) }), lessIsBetter, w.targets.latency)
	}
	if w.streamed {
		row(c.tokens, w.name+", p50", each(func(f figures) float64 { return ms(f.firstToken) }), lessIsBetter, w.targets.firstToken)
	}
	c.report.panels = append(c.report.panels, panel{title: w.name, names: c.names, values: cpu})
}

// target is the lead that Parley must have over one peer: twofold where the floor
// itself has that, and otherwise any. A case's stated target binds beside it, but for TensorZero.
func (c *comparison) target(values []float64, peer int, over leadOver, stated float64) float64 {
	target := 1.0
	if over(values[slices.Index(c.names, floorName)], values[peer]) >= 2 {
		target = 2
	}
	if c.names[peer] == tensorZeroName {
		return target
	}
	return max(target, stated)
}

func (c *comparison) publish() {
	c.report.publish("completions", c.cpu, c.throughput, c.added, c.tokens)
}

// leadOver is how many times better ours is than a peer's.
type leadOver func(ours, peer float64) float64

// lessIsBetter takes an added latency that noise has pushed to zero or below for a microsecond.
func lessIsBetter(ours, peer float64) float64 { return peer / max(ours, 0.001) }
func moreIsBetter(ours, peer float64) float64 { return ours / peer }

// compare adds a row of values, Parley's first, with its lead over the fastest peer.
// targetOver gives each peer's target, or zero. The row shows the fastest's, unless another's is missed.
func (r *report) compare(t *table, name string, names []string, values []float64, over leadOver, targetOver func(peer int) float64) {
	cells := []string{name}
	lead, target, missed := math.Inf(1), 0.0, 0.0
	for i, value := range values {
		cells = append(cells, number(value))
		if i == 0 || names[i] == floorName {
			continue
		}
		overPeer := over(values[0], value)
		if overPeer < lead {
			lead, target = overPeer, targetOver(i)
		}
		if overPeer < targetOver(i) {
			missed = max(missed, targetOver(i))
		}
	}
	switch {
	case math.IsInf(lead, 1):
		cells = append(cells, "", "")
	case target == 0:
		cells = append(cells, times(lead), "")
	default:
		cells = append(cells, times(lead), r.judge(t.header[0]+": "+name, missed == 0, "at least %g×", max(target, missed)))
	}
	t.add(cells...)
}

// overAll is the same target over every peer.
func overAll(target float64) func(int) float64 { return func(int) float64 { return target } }
