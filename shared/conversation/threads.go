package conversation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
)

// A search looks at the name of every thread, and into this many of the latest.
const (
	searchedThreads  = 100
	searchedMessages = 100
	searchedBytes    = 1 << 20
	parallelSearches = 25
)

// ThreadQuery selects some of a caller's threads. Its zero value selects all.
type ThreadQuery struct {
	Origin string
	// After is a thread of the caller's, past which the list begins.
	After *domain.Conversation
	Limit int
}

// Threads lists the caller's threads, latest update first.
func (s *Service) Threads(ctx context.Context, caller domain.Caller, query ThreadQuery) ([]domain.Conversation, error) {
	if err := check(domain.Conversation{Origin: query.Origin}); err != nil {
		return nil, err
	}
	if query.After == nil && query.Limit == 0 {
		return s.store.Threads(ctx, caller.Account, query.Origin)
	}
	return s.store.ThreadsAfter(ctx, caller.Account.ID, query.Origin, query.After, cmp.Or(query.Limit, math.MaxInt32))
}

// SearchThreads lists up to limit of the caller's threads, latest update first, whose
// name or latest messages have a text that matches.
func (s *Service) SearchThreads(ctx context.Context, caller domain.Caller, matches func(text string) bool, limit int) ([]domain.Conversation, error) {
	threads, err := s.Threads(ctx, caller, ThreadQuery{})
	if err != nil {
		return nil, err
	}
	var found []domain.Conversation
	for first := 0; first < len(threads) && len(found) < limit; first += parallelSearches {
		batch := threads[first:min(first+parallelSearches, len(threads))]
		isFound := make([]bool, len(batch))
		var group errgroup.Group
		for i, thread := range batch {
			if isFound[i] = matches(thread.Name); isFound[i] || first+i >= searchedThreads {
				continue
			}
			group.Go(func() error {
				messages, err := s.before(ctx, thread, thread.Head+1, searchedMessages, searchedBytes)
				isFound[i] = slices.ContainsFunc(messages, func(message domain.Message) bool { return matches(message.Said()) })
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		for i, thread := range batch {
			if isFound[i] && len(found) < limit {
				found = append(found, thread)
			}
		}
	}
	return found, nil
}
