package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/table"
)

// A usage row holds one day, with counters named "<counter>#<model>", so that
// a request costs one write however many models it called. There is no row for
// the month: a limit adds today's rows, read afresh, to the days that are over.
const (
	countRequests   = "requests"
	countInput      = "input"
	countCached     = "cached"
	countCacheWrite = "written"
	countOutput     = "output"
	countTokens     = "tokens" // of all models, and so without a model's name
)

// lateUsage is how long after midnight a write may still reach the day before.
const lateUsage = time.Minute

// ModelCall is the usage of one call to a model.
type ModelCall struct {
	Model domain.Model
	Usage domain.Usage
}

// AddUsage counts calls for today, to an account and to its end user.
func (s *Store) AddUsage(ctx context.Context, payer domain.Payer, calls ...ModelCall) error {
	deltas := map[string]int64{}
	for _, call := range calls {
		deltas[countTokens] += call.Usage.InputTokens + call.Usage.OutputTokens
		for counter, delta := range map[string]int64{
			countRequests: 1, countInput: call.Usage.InputTokens, countCached: call.Usage.CachedInputTokens,
			countCacheWrite: call.Usage.CacheWriteTokens, countOutput: call.Usage.OutputTokens,
		} {
			if delta != 0 {
				deltas[counter+"#"+call.Model.String()] += delta
			}
		}
	}
	today := s.Now().Format(time.DateOnly)
	add := func(days span) error {
		_, err := s.table.Add(ctx, days.key(today), deltas, time.Time{})
		if errors.Is(err, table.ErrItemFull) {
			return s.addOverflow(ctx, days, today, deltas)
		}
		return err
	}
	var group errgroup.Group
	if payer.EndUser.ID != "" {
		group.Go(func() error { return add(endUserUsage(payer.AccountID, payer.EndUser)) })
	}
	err := add(span{shardPartition(usagePartition(payer.AccountID), rand.N(usageShardCount)), "day#"})
	return cmp.Or(err, group.Wait())
}

// addOverflow is for a day whose row has no room for another model's name. Limits
// read the tokens there, and the models' counters go in a row of their own.
func (s *Store) addOverflow(ctx context.Context, days span, day string, deltas map[string]int64) error {
	if _, err := s.table.Add(ctx, days.key(day), map[string]int64{countTokens: deltas[countTokens]}, time.Time{}); err != nil {
		return err
	}
	byModel := maps.Clone(deltas)
	delete(byModel, countTokens)
	names := strings.Join(slices.Sorted(maps.Keys(byModel)), " ")
	_, err := s.table.Add(ctx, days.key(day+"#"+digest(names)), byModel, time.Time{})
	return err
}

// usageSpans hold the usage of a payer's end user or, if it has none, of its whole account.
func usageSpans(payer domain.Payer) []span {
	if payer.EndUser.ID != "" {
		return []span{endUserUsage(payer.AccountID, payer.EndUser)}
	}
	return accountUsage(payer.AccountID)
}

func daysQuery(days span, from, through time.Time) table.Query {
	return table.Query{Partition: days.partition, From: days.prefix + from.Format(time.DateOnly), To: days.prefix + through.Format(time.DateOnly) + "\x7f"}
}

// usageRows reads the rows from one day through another, and format 1's through a day of their own.
func (s *Store) usageRows(ctx context.Context, payer domain.Payer, from, through, format1Through time.Time) ([]table.Item, error) {
	queries := convert(usageSpans(payer), func(days span) table.Query { return daysQuery(days, from, through) })
	if payer.EndUser.ID == "" {
		queries = append(queries, daysQuery(format1Usage(payer.AccountID), from, format1Through))
	}
	return s.readAll(ctx, queries)
}

// Usage lists, oldest first, the use of a payer's end user or else of its whole
// account, from one UTC day through another.
func (s *Store) Usage(ctx context.Context, payer domain.Payer, from, through time.Time) ([]domain.DailyUsage, error) {
	items, err := s.usageRows(ctx, payer, from, through, through)
	type dayAndModel struct{ day, model string }
	sums := map[dayAndModel]map[string]int64{}
	for _, item := range items {
		_, rest, _ := strings.Cut(item.Sort, "day#")
		day, format1Model, _ := strings.Cut(rest, "#")
		for name, count := range item.Counts {
			counter, model, _ := strings.Cut(name, "#")
			if counter == countTokens {
				continue
			}
			key := dayAndModel{day, cmp.Or(model, format1Model)}
			if sums[key] == nil {
				sums[key] = map[string]int64{}
			}
			sums[key][counter] += count
		}
	}
	keys := slices.SortedFunc(maps.Keys(sums), func(a, b dayAndModel) int {
		return cmp.Or(strings.Compare(a.day, b.day), strings.Compare(a.model, b.model))
	})
	return convert(keys, func(key dayAndModel) domain.DailyUsage {
		provider, name, _ := strings.Cut(key.model, "/")
		sum := sums[key]
		return domain.DailyUsage{
			Day: key.day, Model: domain.Model{Provider: provider, Name: name}, Requests: sum[countRequests],
			Usage: domain.Usage{
				InputTokens: sum[countInput], CachedInputTokens: sum[countCached], CacheWriteTokens: sum[countCacheWrite], OutputTokens: sum[countOutput],
			},
		}
	}), err
}

// recentDays are the days of this month whose rows may still change, oldest first.
func recentDays(now time.Time) []time.Time {
	today := now.Truncate(oneDay)
	if now.Sub(today) < lateUsage && today.Day() > 1 {
		return []time.Time{today.Add(-oneDay), today}
	}
	return []time.Time{today}
}

// limited calls add for the account and for its end user, if each has a token limit, with where to add their usage.
func limited(caller *domain.Caller, add func(payer domain.Payer, monthTokens *int64)) {
	// add may write to the caller from another goroutine, so all is read from it first.
	payer, isEndUserLimited := caller.Payer(), caller.EndUserLimits().MonthlyTokenLimit != 0
	if caller.Account.MonthlyTokenLimit != 0 {
		add(domain.Payer{AccountID: payer.AccountID}, &caller.MonthTokens)
	}
	if isEndUserLimited {
		add(payer, &caller.EndUser.MonthTokens)
	}
}

func (rows *snapshot) addRecentTokens(caller *domain.Caller, now time.Time) {
	limited(caller, func(payer domain.Payer, monthTokens *int64) { *monthTokens = rows.recentTokens(payer, now) })
}

func (s *Store) addEarlierTokens(ctx context.Context, caller *domain.Caller, now time.Time) error {
	var group errgroup.Group
	limited(caller, func(payer domain.Payer, monthTokens *int64) {
		group.Go(func() error {
			tokens, err := s.earlierTokens(ctx, payer, now)
			*monthTokens += tokens
			return err
		})
	})
	return group.Wait()
}

// recentTokens sums a payer's recentDays.
func (rows *snapshot) recentTokens(payer domain.Payer, now time.Time) int64 {
	var tokens int64
	for _, days := range usageSpans(payer) {
		for _, day := range recentDays(now) {
			if item := rows.item(days.key(day.Format(time.DateOnly))); item != nil {
				tokens += item.Counts[countTokens]
			}
		}
	}
	return tokens
}

// earlierTokens sums the rest of a payer's month. That can no longer change, so an instance reads it once a day.
func (s *Store) earlierTokens(ctx context.Context, payer domain.Payer, now time.Time) (int64, error) {
	end := recentDays(now)[0]
	key := usageSpans(payer)[0].key(end.Format(time.DateOnly))
	if tokens, isKnown := s.hints.earlierTokens.Get(key); isKnown {
		return tokens, nil
	}
	items, err := s.usageRows(ctx, payer, end.AddDate(0, 0, 1-end.Day()), end.Add(-oneDay), now)
	if err != nil {
		return 0, err
	}
	var tokens int64
	for _, item := range items {
		// A row has either the first counter or, in format 1, the other two.
		tokens += item.Counts[countTokens] + item.Counts[countInput] + item.Counts[countOutput]
	}
	s.hints.earlierTokens.Add(key, tokens)
	return tokens, nil
}
