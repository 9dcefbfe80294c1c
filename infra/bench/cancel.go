package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/infra/client"
	"parley/shared/domain"
	"parley/shared/sleep"
	"parley/shared/stage"
	rows "parley/shared/table"
)

const (
	cancelTarget = 1500 * time.Millisecond
	// A turn looks for a cancel once a second. The trials cancel cancelStep later each, so they fall all over that second.
	cancelTrials = 8
	cancelStep   = 145 * time.Millisecond
	// cancelLimit ends a trial whose cancel has no effect.
	cancelLimit = 20 * time.Second
)

// stalledProvider sends one token and then nothing. It says when a call began, and when its connection closed.
type stalledProvider struct{ began, ended chan time.Time }

func (p stalledProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	readBody(r)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, chunkHead+`{"index":0,"finish_reason":null,"delta":{"role":"assistant","content":"Once"}}]}`+"\n\n")
	_ = http.NewResponseController(w).Flush()
	p.began <- time.Now()
	select {
	case <-r.Context().Done():
		p.ended <- time.Now()
	case <-time.After(cancelLimit):
	}
}

// cancels times a cancel that reaches another instance than its turn's, up to the end of the provider's call.
func (b *bench) cancels(ctx context.Context) (_ *table, err error) {
	provider := stalledProvider{make(chan time.Time, cancelTrials), make(chan time.Time, cancelTrials)}
	listening := httptest.NewServer(provider)
	defer listening.Close()
	stalled := bench{scratch: b.scratch, mockURL: listening.URL}

	var shared rows.Table
	var instances []*server
	for _, folder := range []string{"sender", "canceller"} {
		embedded, startErr := stalled.embed(ctx, folder, func(ports stage.Ports) stage.Ports {
			if shared == nil {
				shared = slowTable{ports.Table}
			}
			ports.Table = shared
			return ports
		})
		if startErr != nil {
			return nil, startErr
		}
		defer func() { err = errors.Join(err, finish(ctx, embedded)) }()
		instances = append(instances, parleyAt(embedded.URL))
	}
	var slowest time.Duration
	for trial := range cancelTrials {
		took, err := provider.timeCancel(ctx, instances[0], instances[1], time.Duration(trial)*cancelStep)
		if err != nil {
			return nil, fmt.Errorf("cancel a turn: %w", err)
		}
		slowest = max(slowest, took)
	}
	t := newTable("Two instances on one table", "Slowest, ms", "Target")
	target := b.report.judge("Cancel from another instance", slowest <= cancelTarget, "at most %d", cancelTarget.Milliseconds())
	t.add("From a cancel to the end of the provider's call", number(ms(slowest)), target)
	return t, nil
}

// timeCancel starts a turn on one instance, and cancels it on another once the model has run for a time.
func (p stalledProvider) timeCancel(ctx context.Context, sender, canceller *server, after time.Duration) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, cancelLimit)
	defer cancel()
	chat, err := sender.newChat(ctx)
	if err != nil {
		return 0, err
	}
	turn, running := errgroup.WithContext(ctx)
	turn.Go(func() error {
		request := client.Request{Method: http.MethodPost, Path: chat + "/messages", Body: client.Object{"content": "A story", "stream": true}}
		reply, err := sender.api.Answer(running, request, func(string) {})
		if err == nil && reply.FinishReason != domain.FinishCancelled {
			err = fmt.Errorf("it ended with %q", reply.FinishReason)
		}
		return err
	})
	var asked time.Time
	turn.Go(func() error {
		if _, err := receive(running, p.began); err != nil {
			return err
		}
		if err := sleep.For(running, after); err != nil {
			return err
		}
		asked = time.Now()
		_, err := canceller.fetch(running, http.MethodPost, chat+"/cancel", nil)
		return err
	})
	if err := turn.Wait(); err != nil {
		return 0, err
	}
	ended, err := receive(ctx, p.ended)
	return ended.Sub(asked), err
}

func receive(ctx context.Context, times <-chan time.Time) (time.Time, error) {
	select {
	case at := <-times:
		return at, nil
	case <-ctx.Done():
		return time.Time{}, ctx.Err()
	}
}
