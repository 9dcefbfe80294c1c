package account

import (
	"context"
	"strings"

	"parley/shared/domain"
)

// SparkPasses reads several sparks afresh, each by an id or a slug as the caller
// wrote it. Each Pass answers for one of them, as a request's does for its own.
func (s *Service) SparkPasses(ctx context.Context, caller domain.Caller, refs []string) ([]Pass, error) {
	refs = domain.Map(refs, func(ref string) string { return wellFormed(domain.Subject{SparkRef: ref}).SparkRef })
	views, err := s.store.SparkViews(ctx, caller.Account.ID, refs)
	passes := make([]Pass, len(views))
	for i, view := range views {
		passes[i] = Pass{Caller: caller, namesSpark: true, spark: view}
	}
	return passes, err
}

// maxListBytes ends a page of sparks early, below Lambda's 6 MB even when every byte is escaped twice.
const maxListBytes = 700_000

// maxListReads bounds the pages that one search looks through.
const maxListReads = 20

// Sparks lists the caller's own, shared and team sparks whose name, slug,
// discipline or description holds search.
func (s *Service) Sparks(ctx context.Context, caller domain.Caller, search string, request domain.PageRequest) (domain.Page[domain.Spark], error) {
	var page domain.Page[domain.Spark]
	search = strings.ToLower(search)
	size := 0
	for range maxListReads {
		candidates, err := s.store.SparkCandidates(ctx, caller, request)
		if err != nil {
			return page, err
		}
		for _, spark := range candidates.Items {
			text := spark.Name + "\n" + spark.Slug + "\n" + spark.Discipline + "\n" + spark.Description
			if !hasGrant(caller, spark) || !strings.Contains(strings.ToLower(text), search) {
				continue
			}
			size += spark.Size()
			if len(page.Items) == request.Limit || size > maxListBytes {
				page.Next = page.Items[len(page.Items)-1].ID
				return page, nil
			}
			page.Items = append(page.Items, spark.Spark)
		}
		page.Next, request.After = candidates.Next, candidates.Next
		if page.Next == "" || len(page.Items) == request.Limit {
			break
		}
	}
	return page, nil
}
