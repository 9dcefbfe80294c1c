// Package tabletest is the contract that every adapter of table.Table must meet.
package tabletest

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/table"
)

// Run checks the contract. Each check uses partitions of its own, so open may
// return the same table each time.
func Run(t *testing.T, open func(*testing.T) table.Table) {
	checks := map[string]func(*testing.T, subject){
		"an item reads back as written":         readsBack,
		"get keeps the order of many keys":      getsMany,
		"pages end at a megabyte":               pagesBySize,
		"calls over a limit are refused":        refusesPastLimits,
		"calls at a limit are accepted":         acceptsAtLimits,
		"one of many rival writes wins":         oneRivalWins,
		"concurrent additions are all counted":  countsEveryAdd,
		"a full item takes no more counters":    refusesCountersPastLimit,
		"a cancelled context stops every call":  honoursCancellation,
		"random calls agree with a plain model": agreesWithModel,
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			check(t, subject{Table: open(t), partition: rand.Text()})
		})
	}
}

type subject struct {
	table.Table
	partition string
}

func (s subject) key(sort string) table.Key {
	return table.Key{Partition: s.partition, Sort: sort}
}

func (s subject) put(sort string, size int) table.Op {
	return table.Put(table.Item{Key: s.key(sort), Data: make([]byte, size)})
}

func (s subject) puts(count, size int) []table.Op {
	ops := make([]table.Op, count)
	for i := range ops {
		ops[i] = s.put(fmt.Sprintf("%03d", i), size)
	}
	return ops
}

func (s subject) get(t *testing.T, sort string) *table.Item {
	items, err := s.Get(t.Context(), s.key(sort))
	require.NoError(t, err)
	return items[0]
}

// readAll follows a query to its end, and also returns the number of pages.
func readAll(t *testing.T, from table.Table, query table.Query) (items []table.Item, pages int) {
	for more := true; more; pages++ {
		page, err := from.Query(t.Context(), query)
		require.NoError(t, err)
		if query.Limit > 0 {
			require.LessOrEqual(t, len(page.Items), query.Limit)
		}
		items, more = append(items, page.Items...), page.More
		if more {
			require.NotEmpty(t, page.Items)
			query.After = items[len(items)-1].Sort
		}
	}
	return items, pages
}

func tomorrow() time.Time {
	return time.Now().Add(24 * time.Hour).Truncate(time.Second).UTC()
}

func readsBack(t *testing.T, s subject) {
	expires := tomorrow()
	item := table.Item{Key: s.key("한 글#\"'"), Rev: "r1", Data: []byte{0, 0xff, 1}, Expires: expires.Add(time.Second / 2)}
	require.NoError(t, s.Write(t.Context(), table.Put(item), s.put("bare", 0)))
	require.NoError(t, s.Write(t.Context()))

	item.Expires = expires
	assert.Equal(t, &item, s.get(t, item.Sort))
	assert.Equal(t, &table.Item{Key: s.key("bare")}, s.get(t, "bare"))
	assert.Nil(t, s.get(t, "missing"))
}

func getsMany(t *testing.T, s subject) {
	require.NoError(t, s.Write(t.Context(), s.puts(20, 1)...))
	var keys []table.Key
	for i := range 300 {
		keys = append(keys, s.key(fmt.Sprintf("%03d", i*7%250)))
	}
	items, err := s.Get(t.Context(), keys...)
	require.NoError(t, err)
	require.Len(t, items, len(keys))
	for i, key := range keys {
		if key.Sort < "020" {
			assert.Equal(t, &table.Item{Key: key, Data: []byte{0}}, items[i])
		} else {
			assert.Nil(t, items[i])
		}
	}

	items, err = s.Get(t.Context())
	require.NoError(t, err)
	assert.Empty(t, items)
}

func pagesBySize(t *testing.T, s subject) {
	require.NoError(t, s.Write(t.Context(), s.puts(14, 200<<10)...))
	items, pages := readAll(t, s, table.Query{Partition: s.partition})
	assert.Len(t, items, 14)
	assert.GreaterOrEqual(t, pages, 3)
}

func refusesPastLimits(t *testing.T, s subject) {
	writes := map[string][]table.Op{
		"item size, key included": {s.put("a", table.MaxItemBytes-len(s.partition))},
		"operations":              s.puts(table.MaxWriteOps+1, 1),
		"total size":              s.puts(11, 390<<10),
		"one key twice":           {s.put("a", 1), table.Delete(s.key("a"))},
		"empty sort key":          {s.put("", 1)},
		"long sort key":           {s.put(strings.Repeat("s", table.MaxSortBytes+1), 1)},
		"long partition key":      {table.Delete(table.Key{Partition: strings.Repeat("p", table.MaxPartitionBytes+1), Sort: "a"})},
		"key not UTF-8":           {s.put("\xff", 1)},
		"two conditions":          {s.put("a", 1).IfAbsent().IfExists()},
		"check of nothing":        {table.Check(s.key("a"))},
		"put of counters":         {table.Put(table.Item{Key: s.key("a"), Counts: map[string]int64{"n": 1}})},
	}
	for name, ops := range writes {
		assert.ErrorIs(t, s.Write(t.Context(), ops...), table.ErrInvalid, name)
	}
	_, err := s.Get(t.Context(), s.key(""))
	assert.ErrorIs(t, err, table.ErrInvalid)
	_, err = s.Query(t.Context(), table.Query{})
	assert.ErrorIs(t, err, table.ErrInvalid)
	_, err = s.Add(t.Context(), s.key("a"), nil, time.Time{})
	assert.ErrorIs(t, err, table.ErrInvalid)

	items, _ := readAll(t, s, table.Query{Partition: s.partition})
	assert.Empty(t, items)
}

func refusesCountersPastLimit(t *testing.T, s subject) {
	const nameBytes = 60 << 10
	add := func(letter int) error {
		_, err := s.Add(t.Context(), s.key("a"), map[string]int64{strings.Repeat(string(rune('a'+letter)), nameBytes): 1}, time.Time{})
		return err
	}
	const fit = table.MaxItemBytes / nameBytes
	for letter := range fit {
		require.NoError(t, add(letter))
	}
	assert.ErrorIs(t, add(fit), table.ErrItemFull)
	counts, err := s.Add(t.Context(), s.key("a"), map[string]int64{"short": 1}, time.Time{})
	require.NoError(t, err)
	assert.Len(t, counts, fit+1)
}

func acceptsAtLimits(t *testing.T, s subject) {
	require.NoError(t, s.Write(t.Context(), s.puts(table.MaxWriteOps, 1)...))
	s.partition += strings.Repeat("p", table.MaxPartitionBytes-len(s.partition))
	sort := strings.Repeat("s", table.MaxSortBytes)
	require.NoError(t, s.Write(t.Context(), s.put(sort, 390<<10)))
	assert.Len(t, s.get(t, sort).Data, 390<<10)
}

const rivals = 16

func oneRivalWins(t *testing.T, s subject) {
	var group sync.WaitGroup
	for i := range rivals {
		group.Go(func() {
			name := fmt.Sprint("rival", i)
			err := s.Write(t.Context(), s.put(name, 1), table.Put(table.Item{Key: s.key("head"), Rev: name}).IfAbsent())
			if err != nil {
				assert.ErrorIs(t, err, table.ErrCondition)
			}
		})
		group.Go(func() {
			assert.NoError(t, s.Write(t.Context(), s.put(fmt.Sprint("bystander", i), 1)))
		})
	}
	group.Wait()

	winners, _ := readAll(t, s, table.Query{Partition: s.partition, From: "rival"})
	require.Len(t, winners, 1)
	assert.Equal(t, winners[0].Sort, s.get(t, "head").Rev)
	bystanders, _ := readAll(t, s, table.Query{Partition: s.partition, To: "c"})
	assert.Len(t, bystanders, rivals)
}

func countsEveryAdd(t *testing.T, s subject) {
	var want []int64
	got := make([]int64, rivals)
	var group sync.WaitGroup
	for i := range rivals {
		want = append(want, int64(i+1))
		group.Go(func() {
			counts, err := s.Add(t.Context(), s.key("window"), map[string]int64{"requests": 1}, tomorrow())
			assert.NoError(t, err)
			got[i] = counts["requests"]
		})
	}
	group.Wait()
	assert.ElementsMatch(t, want, got)
}

func honoursCancellation(t *testing.T, s subject) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, s.Write(ctx, s.put("a", 1)), context.Canceled)
	_, err := s.Get(ctx, s.key("a"))
	assert.ErrorIs(t, err, context.Canceled)
	_, err = s.Query(ctx, table.Query{Partition: s.partition})
	assert.ErrorIs(t, err, context.Canceled)
	_, err = s.Add(ctx, s.key("a"), map[string]int64{"n": 1}, time.Time{})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Nil(t, s.get(t, "a"))
}
