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
	parallelSearches = 8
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
		return s.store.Threads(ctx, caller.Account.ID, query.Origin)
	}
	return s.store.ThreadsAfter(ctx, caller.Account.ID, query.Origin, query.After, cmp.Or(query.Limit, math.MaxInt32))
}

// SearchThreads lists the caller's threads, latest update first, whose name or
// latest messages have a text that matches.
func (s *Service) SearchThreads(ctx context.Context, caller domain.Caller, matches func(text string) bool) ([]domain.Conversation, error) {
	threads, err := s.Threads(ctx, caller, ThreadQuery{})
	if err != nil {
		return nil, err
	}
	isFound := make([]bool, len(threads))
	var group errgroup.Group
	group.SetLimit(parallelSearches)
	for i, thread := range threads {
		if isFound[i] = matches(thread.Name); isFound[i] || i >= searchedThreads {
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
	var found []domain.Conversation
	for i, thread := range threads {
		if isFound[i] {
			found = append(found, thread)
		}
	}
	return found, nil
}
