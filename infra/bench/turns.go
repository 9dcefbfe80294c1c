package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"parley/infra/client"
)

const (
	// A chat of 16 turns ends in a fold, so the summarizer's work is measured too.
	turnsPerChat  = 16
	parallelChats = 8
	turnLead      = 5
)

// wholeChat makes the call that opens a conversation and holds all its turns.
func wholeChat(texts []string, open func(context.Context) (string, error), send func(context.Context, string, string) (samples, error)) call {
	return func(ctx context.Context) (samples, error) {
		chat, err := open(ctx)
		var turns samples
		for first := rand.IntN(len(texts)); err == nil && len(turns) < turnsPerChat; {
			var taken samples
			taken, err = send(ctx, chat, texts[(first+len(turns))%len(texts)])
			turns = append(turns, taken...)
		}
		if err == nil && turns[turnsPerChat-1].promptBytes < turns[0].promptBytes+int64(len(texts[0])) {
			err = errors.New("the model was given no history")
		}
		return turns, err
	}
}

// converse holds whole chats until the time is up. With Parley it then waits
// for the summaries, so that they count in CPU and in time.
func (s *server) converse(ctx context.Context, texts []string, workers int, duration time.Duration) (samples, error) {
	if s.name == ogxName {
		return repeat(ctx, workers, 1, duration, wholeChat(texts, s.newConversation, s.respond))
	}
	var mu sync.Mutex
	var chats []string
	open := func(ctx context.Context) (string, error) {
		chat, err := s.newChat(ctx)
		mu.Lock()
		defer mu.Unlock()
		chats = append(chats, chat)
		return chat, err
	}
	all, err := repeat(ctx, workers, 1, duration, wholeChat(texts, open, s.send))
	// Jobs run in the order in which they were queued, so the last chats are the last to settle.
	for _, chat := range chats[max(len(chats)-2*workers, 0):] {
		if err == nil {
			err = s.settle(ctx, chat)
		}
	}
	return all, err
}

func (s *server) newConversation(ctx context.Context) (string, error) {
	var conversation identified
	err := s.api.Do(ctx, client.Request{Method: http.MethodPost, Path: "/v1/conversations", Body: client.Object{}}, &conversation)
	return conversation.ID, err
}

func (s *server) respond(ctx context.Context, conversation, text string) (samples, error) {
	t := newTicket(shortReply)
	body := client.Object{"model": "openai/" + chatModel, "conversation": conversation, "input": text + t.String()}
	return s.ask(ctx, question{path: "/v1/responses", ticket: t, body: body})
}

func (b *bench) texts(size int) []string {
	texts := make([]string, 4*variants)
	for i := range texts {
		texts[i] = b.prose.text(size)
	}
	return texts
}

// turnSize is one size of stored message.
type turnSize struct {
	name  string
	bytes int
}

func turnSizes() []turnSize {
	return []turnSize{{"Stored turn, small", smallBytes}, {"Stored turn, 130 KB", largeBytes}}
}

// measureTurns gives each server's turns a second, and its CPU a turn in milliseconds.
func (b *bench) measureTurns(ctx context.Context, servers []*server, texts []string) (rates, cpus []float64, err error) {
	for _, s := range servers {
		if _, err := s.converse(ctx, texts, 1, 0); err != nil {
			return nil, nil, err
		}
	}
	rates, cpus = make([]float64, len(servers)), make([]float64, len(servers))
	for range rounds {
		for i, s := range servers {
			took, err := s.measure(func() (samples, error) { return s.converse(ctx, texts, parallelChats, 2*b.duration) })
			if err != nil {
				return nil, nil, err
			}
			rates[i] += took.perSecond / rounds
			cpus[i] += ms(took.cpu) / rounds
		}
	}
	return rates, cpus, nil
}

func (b *bench) turns(ctx context.Context) error {
	return withServers(ctx, b.contenders(b.startOGX), func(servers []*server) error {
		names := namesOf(servers)
		columns := slices.Concat(names, []string{"Lead", "Target"})
		throughput := newTable(slices.Concat([]string{"Turns a second"}, columns)...)
		cpu := newTable(slices.Concat([]string{"CPU a turn, ms"}, columns)...)
		for _, size := range turnSizes() {
			if !b.wants(size.name) {
				continue
			}
			rates, cpus, err := b.measureTurns(ctx, servers, b.texts(size.bytes))
			if err != nil {
				return err
			}
			b.report.compare(throughput, size.name, names, rates, moreIsBetter, overAll(turnLead))
			b.report.compare(cpu, size.name, names, cpus, lessIsBetter, overAll(0))
			b.report.panels = append(b.report.panels, panel{title: size.name, names: names, values: cpus})
		}
		b.report.publish("turns", throughput, cpu)
		return nil
	})
}
