//go:build !aws

package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/llm/llmtest"
	"parley/shared/queue"
	"parley/shared/stage"
	"parley/shared/table"
)

// The sizes in which DynamoDB bills consistent reads and plain writes.
const (
	readUnitBytes  = 4 << 10
	writeUnitBytes = 1 << 10
)

// bill counts what AWS would charge for the calls through some ports.
type bill struct {
	mu    sync.Mutex
	lines map[string]int
}

func (b *bill) add(line string, amount int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lines[line] += amount
}

// addUnits also counts by kind of partition, since each partition has a limit of its own.
func (b *bill) addUnits(line, partition string, amount int) {
	kind, _, _ := strings.Cut(partition, "#")
	b.add(line, amount)
	b.add(line+" in "+kind, amount)
}

func units(bytes, unitBytes int) int { return max(1, (bytes+unitBytes-1)/unitBytes) }

type billedTable struct {
	table.Table
	*bill
}

func (b billedTable) Get(ctx context.Context, keys ...table.Key) ([]*table.Item, error) {
	items, err := b.Table.Get(ctx, keys...)
	for i, item := range items {
		if item == nil {
			item = &table.Item{}
		}
		b.addUnits("read units", keys[i].Partition, units(item.Size(), readUnitBytes))
	}
	return items, err
}

func (b billedTable) Query(ctx context.Context, query table.Query) (table.Page, error) {
	page, err := b.Table.Query(ctx, query)
	size := 0
	for _, item := range page.Items {
		size += item.Size()
	}
	b.addUnits("read units", query.Partition, units(size, readUnitBytes))
	return page, err
}

// Write takes a row that is deleted or checked to be under a unit, as a turn's are.
func (b billedTable) Write(ctx context.Context, ops ...table.Op) error {
	factor := 1
	if len(ops) > 1 {
		factor = 2 // a transaction
	}
	for _, op := range ops {
		b.addUnits("write units", op.Item.Partition, factor*units(op.Item.Size(), writeUnitBytes))
	}
	return b.Table.Write(ctx, ops...)
}

func (b billedTable) Add(ctx context.Context, key table.Key, deltas map[string]int64, expires time.Time) (map[string]int64, error) {
	b.addUnits("write units", key.Partition, 1)
	return b.Table.Add(ctx, key, deltas, expires)
}

type billedBucket struct {
	blob.Bucket
	*bill
}

func (b billedBucket) Get(ctx context.Context, key string) ([]byte, error) {
	b.add("object reads", 1)
	return b.Bucket.Get(ctx, key)
}

func (b billedBucket) Put(ctx context.Context, key string, data []byte) error {
	b.add("object writes", 1)
	return b.Bucket.Put(ctx, key, data)
}

type billedQueue struct {
	queue.Sender
	*bill
}

func (b billedQueue) Send(ctx context.Context, name queue.Name, job queue.Job, delay time.Duration) error {
	b.add("jobs", 1)
	return b.Sender.Send(ctx, name, job, delay)
}

// addModelCalls counts what the provider was sent, with tokens by our estimate, and has it forget that.
func (b *bill) addModelCalls(model *llmtest.Server) {
	for _, call := range model.Calls() {
		tokens := domain.EstimateTokens(call.Text())
		if call.Format == nil {
			b.add("prompt tokens", tokens)
		} else {
			b.add("summaries", 1)
			b.add("summary tokens", tokens)
		}
	}
	for _, call := range slices.Concat(model.Calls(), model.EmbeddingCalls()) {
		b.add("bytes to the provider", len(call.Body))
	}
	model.Reset()
}

// docs/cost.md prices the counts that this test prints with -v.
func TestATurnCostsNoMoreThanTheDocsSay(t *testing.T) {
	t.Parallel()
	const turns = 48
	costs := &bill{lines: map[string]int{}}
	s := newStage(t, setup{wrap: func(_ string, ports stage.Ports) stage.Ports {
		ports.Table, ports.Bucket, ports.Queue = billedTable{ports.Table, costs}, billedBucket{ports.Bucket, costs}, billedQueue{ports.Queue, costs}
		return ports
	}})
	sized := func(bytes int) string { return strings.Repeat("The tide turns soon. ", bytes)[:bytes] }
	spark := s.admin.newSpark(object{"systemPrompt": sized(2000)})
	chat := s.admin.newChat(spark, nil)

	measure := func(kind string, turn func() int, ceilings map[string]float64) {
		clear(costs.lines)
		s.model.Script(llmtest.Reply{Text: sized(1000)})
		for range turns {
			costs.add("bytes to the caller", turn())
			s.settle()
		}
		s.advance(queue.MaxDelay)
		s.settleLater()
		costs.addModelCalls(s.model)
		var report strings.Builder
		for _, line := range slices.Sorted(maps.Keys(costs.lines)) {
			each := float64(costs.lines[line]) / turns
			fmt.Fprintf(&report, "\n%9.2f %s", each, line)
			if !strings.Contains(line, " in ") {
				assert.LessOrEqual(t, each, ceilings[line], "%s of a %s", line, kind)
			}
		}
		assert.NotEmpty(t, costs.lines)
		t.Log("each "+kind+":", report.String())
	}
	measure("completion", func() int {
		return len(s.admin.post(completionPath(spark), object{"messages": asking(sized(200))}).expect(http.StatusOK).body)
	}, map[string]float64{
		"read units": 6, "write units": 1.5, "bytes to the caller": 1500, "bytes to the provider": 6000, "prompt tokens": 1000,
	})
	measure("chat turn", func() int { return len(s.admin.say(chat, sized(200)).body) }, map[string]float64{
		"read units": 20, "write units": 20, "object reads": 0.5, "object writes": 0.2, "jobs": 1,
		"bytes to the caller": 1500, "bytes to the provider": 30_000, "prompt tokens": 6000, "summaries": 1.0 / 6, "summary tokens": 600,
	})
}
