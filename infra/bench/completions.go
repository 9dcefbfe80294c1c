package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"parley/infra/client"
)

const (
	smallBytes = 100
	largeBytes = 130_000
	// variants is how many bodies a case draws from. Each request also has a ticket of its own.
	variants = 32
	toolSets = 4
	// latencyCalls is the fewest calls from which a 99th percentile is taken.
	latencyCalls = 100
	// rounds is how often the servers take turns within a
	// measurement, so that a slow spell of the machine falls on all of them.
	rounds = 4

	ticketMark = "TICKET"
	modelMark  = "MODEL"
)

// workload is one kind of completion.
type workload struct {
	name     string
	messages int
	size     int // of all messages together
	tools    int
	// newTools makes each request's schemas ones that no server has seen.
	newTools bool
	streamed bool
	tokens   int64
	pace     time.Duration
	targets  targets
}

// targets are how many times better than Portkey and LiteLLM Parley must be; see comparison.target.
type targets struct{ cpu, throughput, latency, firstToken float64 }

func workloads() []workload {
	var all []workload
	for _, plain := range []workload{
		{name: "Small", messages: 1, size: smallBytes, targets: targets{cpu: 3, throughput: 2}},
		{name: "130 KB", messages: 41, size: largeBytes, targets: targets{cpu: 2, latency: 2}},
		{name: "128 tools", messages: 1, size: smallBytes, tools: 128, targets: targets{cpu: 2, latency: 2}},
	} {
		plain.tokens = shortReply
		streamed := plain
		streamed.name, streamed.streamed, streamed.targets.firstToken = plain.name+", streamed", true, 2
		all = append(all, plain, streamed)
	}
	return append(all,
		workload{
			name: "128 tools never seen", messages: 1, size: smallBytes, tools: 128, newTools: true, tokens: shortReply,
			// Callers seldom change every schema, so this case only has to cost no more than at a peer.
			targets: targets{cpu: 1},
		},
		workload{name: "2,000-token stream", messages: 1, size: smallBytes, streamed: true, tokens: 2000, targets: targets{firstToken: 2}},
	)
}

// inputs are a workload's bodies, with marks for the model and the ticket.
type inputs struct {
	workload
	bodies [][]byte
}

func (b *bench) inputs(w workload) inputs {
	made := inputs{workload: w}
	var tools []client.Object
	schemaMark := ""
	if w.newTools {
		schemaMark = ticketMark
	}
	for i := range variants {
		messages := b.prose.history(w.messages, w.size/w.messages)
		last := messages[len(messages)-1]
		last["content"] = fmt.Sprint(last["content"], ticketMark)
		body := client.Object{"model": modelMark, "messages": messages}
		if w.streamed {
			body["stream"], body["stream_options"] = true, client.Object{"include_usage": true}
		}
		// As with real callers, a few sets of tools come again and again.
		if w.tools > 0 && i%(variants/toolSets) == 0 {
			tools = b.prose.tools(w.tools, schemaMark)
		}
		if tools != nil {
			body["tools"] = tools
		}
		encoded, _ := json.Marshal(body, json.Deterministic(true)) // maps, lists and valid text always encode
		made.bodies = append(made.bodies, encoded)
	}
	return made
}

// on makes the call that sends one of the inputs to a server.
func (in inputs) on(s *server) call {
	bodies := make([][]byte, len(in.bodies))
	for i, body := range in.bodies {
		bodies[i] = bytes.Replace(body, []byte(modelMark), []byte(s.model), 1)
	}
	return func(ctx context.Context) (samples, error) {
		q := question{path: s.path, ticket: newTicket(in.tokens), streamed: in.streamed}
		q.ticket.pace = in.pace
		body := bytes.ReplaceAll(bodies[rand.IntN(len(bodies))], []byte(ticketMark), []byte(q.ticket.String()))
		q.body = body
		taken, err := s.ask(ctx, q)
		// Servers word a request in their own ways, but none may save work by leaving much out.
		if err == nil && len(body) > 1000 && taken[0].promptBytes < int64(len(body)*9/10) {
			err = fmt.Errorf("%s passed on %d bytes of %d", s.name, taken[0].promptBytes, len(body))
		}
		return taken, err
	}
}

// figures are one server's on one workload. The latencies are over the mock's own.
type figures struct {
	cost
	p50, p99, firstToken time.Duration
}

func (b *bench) completions(ctx context.Context) error {
	return withServers(ctx, b.contenders(b.startPortkey, b.startLiteLLM, b.startTensorZero, b.startFloor), func(servers []*server) error {
		// A just-in-time compiler needs a while to reach its speed.
		for _, s := range servers {
			if _, err := repeat(ctx, connections, 1, 2*b.duration, b.inputs(workloads()[0]).on(s)); err != nil {
				return err
			}
		}
		compared := newComparison(&b.report, servers)
		for _, w := range workloads() {
			if !b.wants(w.name) {
				continue
			}
			measured, err := b.measureWorkload(ctx, b.inputs(w), servers)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			compared.add(w, measured)
		}
		compared.publish()
		return nil
	})
}

func (b *bench) measureWorkload(ctx context.Context, in inputs, servers []*server) ([]figures, error) {
	// LiteLLM would take minutes over the usual number of long streams.
	workers, least := connections, latencyCalls/rounds
	if in.tokens > shortReply {
		workers, least = 4, 2
	}
	measured := make([]figures, len(servers))
	var calls []call
	for _, s := range servers {
		do := in.on(s)
		calls = append(calls, do)
		if _, err := repeat(ctx, workers, 1, b.duration/4, do); err != nil {
			return nil, err
		}
	}
	for range rounds {
		for i, s := range servers {
			took, err := s.measure(func() (samples, error) { return repeat(ctx, workers, 1, b.duration/rounds, calls[i]) })
			if err != nil {
				return nil, err
			}
			measured[i].cpu += took.cpu / rounds
			measured[i].perSecond += took.perSecond / rounds
		}
	}

	calls = append(calls, in.on(&server{name: "the mock", api: newClient(b.mockURL), path: openAIPath, model: chatModel}))
	taken := make([]samples, len(calls))
	for range rounds {
		for i, do := range calls {
			more, err := repeat(ctx, 1, least, b.duration/rounds, do)
			if err != nil {
				return nil, err
			}
			taken[i] = slices.Concat(taken[i], more)
		}
	}
	alone := taken[len(servers)]
	for i := range measured {
		added := func(percent float64, of func(sample) time.Duration) time.Duration {
			return taken[i].percentile(percent, of) - alone.percentile(percent, of)
		}
		measured[i].p50, measured[i].p99, measured[i].firstToken = added(50, total), added(99, total), added(50, firstToken)
	}
	return measured, nil
}
