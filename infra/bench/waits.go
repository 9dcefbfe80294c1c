package main

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"parley/shared/stage"
	rows "parley/shared/table"
)

const (
	tableDelay = 5 * time.Millisecond
	waitTrials = 40
)

// slowTable makes each call wait, as one to DynamoDB does.
type slowTable struct{ rows.Table }

func (t slowTable) Get(ctx context.Context, keys ...rows.Key) ([]*rows.Item, error) {
	time.Sleep(tableDelay)
	return t.Table.Get(ctx, keys...)
}

func (t slowTable) Query(ctx context.Context, query rows.Query) (rows.Page, error) {
	time.Sleep(tableDelay)
	return t.Table.Query(ctx, query)
}

func (t slowTable) Write(ctx context.Context, ops ...rows.Op) error {
	time.Sleep(tableDelay)
	return t.Table.Write(ctx, ops...)
}

func (t slowTable) Add(ctx context.Context, key rows.Key, deltas map[string]int64, expires time.Time) (map[string]int64, error) {
	time.Sleep(tableDelay)
	return t.Table.Add(ctx, key, deltas, expires)
}

// waits counts the table calls that follow one another, by the time they take.
// No trial can be quicker than its waits, so the quickest gives an upper bound.
func (b *bench) waits(ctx context.Context) (err error) {
	embedded, err := b.embed(ctx, "waits", func(ports stage.Ports) stage.Ports {
		ports.Table = slowTable{ports.Table}
		return ports
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, finish(ctx, embedded)) }()
	s := parleyAt(embedded.URL)
	chat, err := b.longChat(ctx, s, shortChat)
	if err != nil {
		return err
	}
	turn := func(ctx context.Context) (samples, error) { return s.send(ctx, chat, b.prose.text(smallBytes)) }

	t := newTable("With 5 ms added to each call to the table", "ms", "Waits", "Target")
	for _, route := range []struct {
		name          string
		do            call
		before, after int // the most waits allowed; zero for no target
	}{{"Completion", b.inputs(workloads()[0]).on(s), 1, 0}, {"Chat turn", turn, 2, 1}} {
		var before, after []time.Duration
		for range waitTrials {
			taken, err := route.do(ctx)
			if err != nil {
				return err
			}
			toModel := taken[0].arrived.Sub(taken[0].began)
			before, after = append(before, toModel), append(after, taken[0].total-toModel)
		}
		b.addWaits(t, route.name+", before the model", slices.Min(before), route.before)
		b.addWaits(t, route.name+", after the model", slices.Min(after), route.after)
	}
	cancels, err := b.cancels(ctx)
	if err != nil {
		return err
	}
	b.report.publish("waits", t, cancels)
	return nil
}

func (b *bench) addWaits(t *table, name string, took time.Duration, most int) {
	waits, target := int(took/tableDelay), ""
	if most > 0 {
		target = b.report.judge("Waits: "+name, waits <= most, "at most %d", most)
	}
	t.add(name, number(ms(took)), strconv.Itoa(waits), target)
}
