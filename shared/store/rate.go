package store

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/sleep"
	"parley/shared/table"
)

// An account's counter is one row, which takes 1,000 writes a second. Up to
// maxExactRate a minute every request raises it. Above that, one request in n
// raises it by n and the others read it, so the count is right on average.
const (
	maxExactRate = 30_000
	maxRateStep  = 16
)

// countByTokens is the part of countRequests that came with an end user's token.
const countByTokens = "byTokens"

func rateStep(limit int64) int64 {
	if limit <= maxExactRate {
		return 1
	}
	return min(limit/(maxExactRate/2), maxRateStep)
}

// Rate is where a request stands against a rate limit: the one that refuses it,
// or else its token's end user's, or else its account's.
type Rate struct {
	Limit int64
	// Requests counts those of this minute, this one included.
	Requests   int64
	WindowEnds time.Time
	IsEndUsers bool
}

// rateCount is one request on its account's counter and, with a token, its end
// user's. Both are raised while the limits are still being read, so that neither
// costs a round trip, and the account is refunded what the end user's limit refuses.
type rateCount struct {
	store      *Store
	window     time.Time
	accountKey table.Key
	endUserKey table.Key // zero without a token
	step       int64

	counting errgroup.Group
	// onlyReads says that the account's counter is read with the request's other rows, and not raised.
	onlyReads bool
	// added is what this request has put on the account's counter.
	added int64
	// isCounted says that account is being raised or read.
	isCounted bool
	account   map[string]int64
	endUser   map[string]int64
}

func (s *Store) startCount(ctx context.Context, hint keyHint, token *domain.Token, now time.Time) *rateCount {
	window := now.Truncate(time.Minute)
	count := &rateCount{store: s, window: window, accountKey: rateKey(hint.accountID, window), step: hint.rateStep}
	if token != nil {
		count.endUserKey = endUserRateKey(hint.accountID, token, window)
		count.counting.Go(func() (err error) {
			count.endUser, err = count.add(ctx, count.endUserKey, map[string]int64{countRequests: 1})
			return err
		})
	}
	count.isCounted = !count.hasToken() || !s.hints.exhausted.Contains(count.endUserKey)
	count.onlyReads = count.isCounted && rand.N(count.step) != 0
	if count.isCounted && !count.onlyReads {
		count.counting.Go(func() error { return count.addToAccount(ctx, count.step) })
	}
	return count
}

// addTo has a plan read the counter too. With no plan, readFrom asks for it in the first read.
func (c *rateCount) addTo(plan []table.Key) []table.Key {
	if !c.onlyReads || len(plan) == 0 {
		return plan
	}
	return append(slices.Clip(plan), c.accountKey)
}

func (c *rateCount) readFrom(rows *snapshot) {
	if !c.onlyReads {
		return
	}
	if item, _ := rows.itemOnce(c.accountKey); item != nil {
		c.account = item.Counts
	}
}

func (c *rateCount) hasToken() bool { return c.endUserKey != table.Key{} }

func (c *rateCount) wait() error { return c.counting.Wait() }

func (c *rateCount) add(ctx context.Context, key table.Key, deltas map[string]int64) (map[string]int64, error) {
	counts, err := c.store.table.Add(ctx, key, deltas, c.window.Add(2*time.Minute))
	if err != nil {
		return nil, domain.StorageFailed(err)
	}
	return counts, nil
}

func (c *rateCount) addToAccount(ctx context.Context, requests int64) (err error) {
	deltas := map[string]int64{countRequests: requests}
	if c.hasToken() {
		deltas[countByTokens] = requests
	}
	c.added += requests
	c.account, err = c.add(ctx, c.accountKey, deltas)
	return err
}

func (c *rateCount) readAccount(ctx context.Context) error {
	item, err := c.store.getItem(ctx, c.accountKey)
	if item != nil {
		c.account = item.Counts
	}
	return err
}

// refund takes the request off the account's counter.
func (c *rateCount) refund(ctx context.Context) error {
	if c.added == 0 {
		return nil
	}
	return c.addToAccount(ctx, -c.added)
}

// settle finishes the count, now that the limits are known.
func (c *rateCount) settle(ctx context.Context, accountLimit, endUserLimit int64) (Rate, error) {
	ends := c.window.Add(time.Minute)
	endUser := Rate{Limit: endUserLimit, Requests: c.endUser[countRequests], WindowEnds: ends, IsEndUsers: true}
	if c.hasToken() && endUser.Requests >= endUserLimit {
		c.store.hints.exhausted.Add(c.endUserKey, struct{}{})
		if endUser.Requests > endUserLimit {
			return endUser, c.refund(ctx)
		}
	}
	// The hints may have been wrong: either limit can have changed since.
	if step := rateStep(accountLimit); !c.isCounted || step == 1 && c.added != 1 {
		c.store.hints.exhausted.Remove(c.endUserKey)
		if err := c.addToAccount(ctx, 1-c.added); err != nil {
			return Rate{}, err
		}
	}
	if err := c.awaitRefunds(ctx, accountLimit); err != nil {
		return Rate{}, err
	}
	account := Rate{Limit: accountLimit, Requests: c.account[countRequests], WindowEnds: ends}
	if c.hasToken() && account.Requests <= accountLimit {
		return endUser, nil
	}
	return account, nil
}

// awaitRefunds looks again at a counter that may be over its limit only because
// of one end user's burst. A count that includes this request admits it safely.
func (c *rateCount) awaitRefunds(ctx context.Context, limit int64) error {
	for _, pause := range []time.Duration{25 * time.Millisecond, 100 * time.Millisecond} {
		if requests := c.account[countRequests]; requests <= limit || requests-c.account[countByTokens] > limit {
			break
		}
		if err := sleep.For(ctx, pause); err != nil {
			return domain.StorageFailed(err)
		}
		if err := c.readAccount(ctx); err != nil {
			return err
		}
	}
	return nil
}
