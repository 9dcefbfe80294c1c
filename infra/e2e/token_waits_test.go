//go:build !aws

package e2e

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"parley/shared/llm/llmtest"
	"parley/shared/stage"
	"parley/shared/table"
)

// roundTrips counts the times that a function goes from no call to the table to some.
// Each call is slow enough for those that are begun together to overlap.
type roundTrips struct {
	table.Table
	mu             sync.Mutex
	running, count int
	extraDelay     atomic.Int64 // a time.Duration
}

func (r *roundTrips) change(by int) (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running == 0 && by > 0 {
		r.count++
	}
	r.running += by
	return r.count
}

func (r *roundTrips) call() {
	r.change(1)
	time.Sleep(20*time.Millisecond + time.Duration(r.extraDelay.Load()))
	r.change(-1)
}

func (r *roundTrips) Get(ctx context.Context, keys ...table.Key) ([]*table.Item, error) {
	r.call()
	return r.Table.Get(ctx, keys...)
}

func (r *roundTrips) Query(ctx context.Context, query table.Query) (table.Page, error) {
	r.call()
	return r.Table.Query(ctx, query)
}

func (r *roundTrips) Write(ctx context.Context, ops ...table.Op) error {
	r.call()
	return r.Table.Write(ctx, ops...)
}

func (r *roundTrips) Add(ctx context.Context, key table.Key, deltas map[string]int64, expires time.Time) (map[string]int64, error) {
	r.call()
	return r.Table.Add(ctx, key, deltas, expires)
}

// newCountingStage is a stage that counts the round trips of one function.
func newCountingStage(t *testing.T, counted string) (*testStage, *roundTrips) {
	trips := &roundTrips{}
	return newStage(t, setup{wrap: func(function string, ports stage.Ports) stage.Ports {
		if function == counted {
			trips.Table, ports.Table = ports.Table, trips
		}
		return ports
	}}), trips
}

// aroundModel counts a turn's round trips before the model is asked, and after.
func (r *roundTrips) aroundModel(s *testStage, turn func()) []int {
	atModel := make(chan int, 1)
	s.model.Respond(func(llmtest.Call) llmtest.Reply {
		atModel <- r.change(0)
		return llmtest.Reply{}
	})
	// A busy machine can only make calls overlap less, so the least of several turns is the true count.
	before, after := 100, 100
	for range 6 {
		began := r.change(0)
		turn()
		asked := <-atModel
		before, after = min(before, asked-began), min(after, r.change(0)-asked)
		s.settle()
	}
	return []int{before, after}
}

func TestAWarmTurnWithATokenAndEveryLimitWaitsTwiceBeforeTheModelAndOnceAfter(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "chats")
	account := s.newAccount(object{"rateLimit": 300, "monthlyTokenLimit": 1_000_000, "endUserMonthlyTokenLimit": 1_000_000, "retentionDays": 9})
	spark := account.newSpark(object{"systemPrompt": strings.Repeat("Be kind. ", 500)})
	kim := account.tokenFor("kim", spark)
	chat := kim.newChat(spark, nil)
	assert.Equal(t, []int{2, 1}, trips.aroundModel(s, func() { kim.say(chat, "Hello") }))
}

func TestAWarmTurnInAnotherFormatWaitsAsOftenAsANativeOne(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "chats")
	spark := s.admin.newSpark(nil)
	page, conversation, previous := s.admin.tokenFor("kim", spark).page(spark, "a"), s.admin.newConversation(nil), ""
	asked := object{"model": spark, "input": "Hello", "user": "kim"}
	for name, turn := range map[string]func(){
		"useChat":      func() { page.send("Hello") },
		"conversation": func() { s.admin.respond(merged(asked, object{"conversation": conversation})) },
		"previous":     func() { previous = s.admin.respond(merged(asked, object{"previous_response_id": previous})).text("id") },
	} {
		// A busy machine can only make calls overlap less, so the least of several turns is the true count.
		least := 100
		for range 7 {
			began := trips.change(0)
			turn()
			least = min(least, trips.change(0)-began)
		}
		assert.Equal(t, 3, least, name)
	}
}
