package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"parley/infra/client"
	"parley/shared/stage/answering"
)

const (
	tours = 11
	// snowflakePrefix is where the thread routes are served again, for today's Snowflake clients.
	snowflakePrefix = "/snowflake"
)

// routes fails if the stage has a route that the tour does not call.
func (b *bench) routes(ctx context.Context) error {
	local, err := b.tourAtBothSizes(ctx, b.withParley, tours, (*tour).visitAll)
	if err != nil {
		return fmt.Errorf("parley dev: %w", err)
	}
	deployed, err := b.tourAtBothSizes(ctx, b.withFunctions, tours, (*tour).visitAll)
	if err != nil {
		return fmt.Errorf("the functions: %w", err)
	}
	times := newTable("Median, ms", "`parley dev`", "`parley dev`, 10×", "Lambda", "Lambda, 10×")
	for _, route := range answering.Unwired().Routes() {
		pattern := route.Method + " " + route.Path
		if len(local[0][pattern]) == 0 {
			return fmt.Errorf("%s is not measured; add it to the tour", pattern)
		}
		if !strings.HasPrefix(route.Path, snowflakePrefix) {
			times.add(slices.Concat([]string{"`" + pattern + "`"}, local.cells(pattern), deployed.cells(pattern))...)
		}
	}
	steepest := newTable("Through", "The route that grows most", "Ratio", "Target")
	b.addSteepest(steepest, "`parley dev`", local)
	b.addSteepest(steepest, "Lambda", deployed)
	b.report.publish("routes", steepest, times)
	return nil
}

// record files the time of a call under its route's pattern.
func (t *tour) record(method, target string, do func() (samples, error)) {
	path, _, _ := strings.Cut(target, "?")
	_, pattern := t.patterns.Handler(&http.Request{Method: method, URL: &url.URL{Path: path}})
	t.time(pattern, do)
}

// expect makes a call that must succeed, with a reply that holds a text, and returns the reply.
func (t *tour) expect(text, method, path string, body any) (reply []byte) {
	t.record(method, path, func() (samples, error) {
		return timed(func() error {
			response, err := t.api.Open(t.ctx, client.Request{Method: method, Path: path, Body: body})
			if err != nil {
				return err
			}
			defer func() { _ = response.Body.Close() }()
			if reply, err = io.ReadAll(response.Body); err == nil && !strings.Contains(string(reply), text) {
				err = fmt.Errorf("the reply lacks %q: %.200s", text, reply)
			}
			return err
		})
	})
	return reply
}

func (t *tour) get(path, text string) { t.expect(text, http.MethodGet, path, nil) }
func (t *tour) remove(path string)    { t.expect("", http.MethodDelete, path, nil) }

// list asks for the largest page, so that ten times the entries are also read.
func (t *tour) list(path, text string) { t.get(path+"?limit=100", text) }

// create returns the id of what was made.
func (t *tour) create(path string, body client.Object) string {
	var made struct {
		Data identified `json:"data"`
	}
	reply := t.expect(`"id"`, http.MethodPost, path, body)
	t.err = cmp.Or(t.err, json.Unmarshal(reply, &made))
	return made.Data.ID
}

func (t *tour) rename(method, path string) {
	t.expect("Renamed", method, path, client.Object{"name": "Renamed"})
}

// generate asks a question that is made around a text with a ticket.
func (t *tour) generate(path string, body func(text string) client.Object) {
	q := question{path: path, ticket: newTicket(shortReply)}
	q.body = body(t.text(smallBytes) + q.ticket.String())
	t.answer(q)
}

func (t *tour) answer(q question) {
	t.record(http.MethodPost, q.path, func() (samples, error) { return t.ask(t.ctx, q) })
}

// conflict makes a call to a route whose every answer is 409.
func (t *tour) conflict(method, path string) {
	t.record(method, path, func() (samples, error) {
		return timed(func() error {
			err := t.api.Do(t.ctx, client.Request{Method: method, Path: path}, nil)
			if status := client.StatusOf(err); status != http.StatusConflict {
				return fmt.Errorf("got status %d, not 409", status)
			}
			return nil
		})
	})
}
