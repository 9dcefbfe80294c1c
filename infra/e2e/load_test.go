//go:build !aws

package e2e

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/errgroup"

	"parley/shared/llm/llmtest"
	"parley/shared/stage"
	"parley/shared/table"
)

var loadEndUsers = flag.Int("end-users", 600, "how many end users the load test has, from 600; docs/cost.md is from 10000")

// What one account must sustain, and what DynamoDB gives a partition, each in a second.
const (
	turnsASecond        = 2000
	partitionWriteUnits = 1000
	partitionReadUnits  = 3000
)

// ledger has the units of every table call, by where DynamoDB would run out of them.
// It takes no partition to split for writes or queries. For reads by key it takes
// each row alone, since DynamoDB does split a partition between rows that stay hot:
// https://aws.amazon.com/blogs/database/part-3-scaling-dynamodb-how-partitions-hot-keys-and-split-for-heat-impact-performance/
type ledger struct {
	mu            sync.Mutex
	writes, reads map[string]int
}

func (l *ledger) add(places map[string]int, place string, amount int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	places[place] += amount
}

type ledgerTable struct {
	table.Table
	*ledger
}

func sizeOf(item *table.Item) int {
	if item == nil {
		return 0
	}
	return item.Size()
}

func (l ledgerTable) Get(ctx context.Context, keys ...table.Key) ([]*table.Item, error) {
	items, err := l.Table.Get(ctx, keys...)
	for i, item := range items {
		// A batch names each key once.
		if slices.Index(keys, keys[i]) == i {
			l.add(l.reads, keys[i].Partition+" "+keys[i].Sort, units(sizeOf(item), readUnitBytes))
		}
	}
	return items, err
}

func (l ledgerTable) Query(ctx context.Context, query table.Query) (table.Page, error) {
	page, err := l.Table.Query(ctx, query)
	size := 0
	for _, item := range page.Items {
		size += item.Size()
	}
	l.add(l.reads, query.Partition, units(size, readUnitBytes))
	return page, err
}

// Write bills a put, a deletion or a check by the larger of the row before and after.
func (l ledgerTable) Write(ctx context.Context, ops ...table.Op) error {
	factor := 1
	if len(ops) > 1 {
		factor = 2 // a transaction
	}
	for _, op := range ops {
		before, err := l.Table.Get(ctx, op.Item.Key)
		if err != nil {
			return err
		}
		l.add(l.writes, op.Item.Partition, factor*units(max(op.Item.Size(), sizeOf(before[0])), writeUnitBytes))
	}
	return l.Table.Write(ctx, ops...)
}

func (l ledgerTable) Add(ctx context.Context, key table.Key, deltas map[string]int64, expires time.Time) (map[string]int64, error) {
	counts, err := l.Table.Add(ctx, key, deltas, expires)
	l.add(l.writes, key.Partition, units(sizeOf(&table.Item{Key: key, Counts: counts, Expires: expires}), writeUnitBytes))
	return counts, err
}

// summarize returns the units of one of so many events, and of the hottest place, and describes them by kind of partition.
func summarize(places map[string]int, events int) (each, hottest float64, report string) {
	totals, peaks := map[string]float64{}, map[string]float64{}
	for place, amount := range places {
		kind, _, _ := strings.Cut(place, "#")
		share := float64(amount) / float64(events)
		totals[kind], peaks[kind] = totals[kind]+share, max(peaks[kind], share)
		each, hottest = each+share, max(hottest, share)
	}
	for _, kind := range slices.Sorted(maps.Keys(totals)) {
		report += fmt.Sprintf("\n%8.2f in %-12s at most %4.0f a second in one place", totals[kind], kind, peaks[kind]*turnsASecond)
	}
	return each, hottest, report
}

// Everything that adds to a turn is on: tokens, every limit, retention, knowledge and summaries.
func TestOneAccountSustainsTwoThousandTurnsASecond(t *testing.T) {
	t.Parallel()
	book := &ledger{writes: map[string]int{}, reads: map[string]int{}}
	s := newStage(t, setup{wrap: func(_ string, ports stage.Ports) stage.Ports {
		ports.Table = ledgerTable{ports.Table, book}
		return ports
	}})
	text := func(bytes int) string { return strings.Repeat("The tide turns soon. ", bytes)[:bytes] }
	s.model.Script(llmtest.Reply{Text: text(1000)})
	account := s.newAccount(object{"rateLimit": 180_000, "monthlyTokenLimit": int64(1e12), "endUserMonthlyTokenLimit": 10_000_000, "retentionDays": 90})
	spark := account.newSpark(object{"systemPrompt": text(50_000)})
	account.post("/api/v1/sparks/"+spark+"/knowledge", object{"text": "The tide turns at noon."}).expect(http.StatusAccepted)
	s.settle()

	browsers, chats := make([]*client, *loadEndUsers), make([]string, *loadEndUsers)
	measure := func(what string, users, eventsEach int, act func(user int)) (writes, hottestWrites, hottestReads float64) {
		clear(book.writes)
		clear(book.reads)
		var group errgroup.Group
		group.SetLimit(16)
		for user := range users {
			group.Go(func() error {
				act(user)
				return nil
			})
		}
		assert.NoError(t, group.Wait())
		s.settle()
		s.advance(15 * time.Minute)
		s.settleLater()
		writes, hottestWrites, writeReport := summarize(book.writes, users*eventsEach)
		reads, hottestReads, readReport := summarize(book.reads, users*eventsEach)
		t.Logf("%s, at %d a second:\n%8.2f write units%s\n%8.2f read units%s", what, turnsASecond, writes, writeReport, reads, readReport)
		return writes, hottestWrites, hottestReads
	}
	sustained := func(writes, hottestWrites, hottestReads float64) float64 {
		t.Helper()
		assert.LessOrEqual(t, hottestWrites*turnsASecond, float64(partitionWriteUnits))
		assert.LessOrEqual(t, hottestReads*turnsASecond, float64(partitionReadUnits))
		return writes
	}
	say := func(user int) {
		assert.Equal(t, http.StatusOK, browsers[user].post(chats[user]+"/messages", object{"content": text(200)}).status)
	}

	measure("a token and a new chat", len(chats), 1, func(user int) {
		browsers[user] = account.tokenFor(fmt.Sprint("user-", user), spark)
		chats[user] = browsers[user].newChat(spark, nil)
	})
	assert.LessOrEqual(t, sustained(measure("each end user's first turn", len(chats), 1, say)), 20.0)
	// Fewer chats than this would load the shards unevenly by chance.
	const sample = 300
	goOn := func(firstUser, turns int) func(int) {
		return func(user int) {
			for range turns {
				say(firstUser + user)
			}
		}
	}
	assert.LessOrEqual(t, sustained(measure("a turn of a long chat, with its summaries", sample, 18, goOn(0, 18))), 20.0)
	// Four turns share the summary that follows a short sitting, which takes them past 20 units, but not a partition past its limit.
	sustained(measure("a turn of a short sitting, with its summary", sample, 4, goOn(sample, 4)))
	listed := fieldOfEach(account.list("/api/v1/chats?limit=100"), "updatedAt")
	slices.Reverse(listed)
	assert.Len(t, listed, len(chats))
	assert.True(t, slices.IsSorted(listed), "the list is not in order of activity")
}
