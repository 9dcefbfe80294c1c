package threads

import (
	"cmp"
	"context"
	"strings"

	"parley/shared/api"
	"parley/shared/domain"
)

const (
	defaultSearchLimit = 10
	maxQueryBytes      = 1000
)

// ThreadSearch looks at every thread's name, and the last 100 messages of the 100 latest.
type ThreadSearch struct {
	Query     string `json:"query"`
	Limit     int    `json:"limit,omitzero" doc:"10 by default."`
	QueryType string `json:"query_type,omitzero" enum:"FUZZY,REGEX" doc:"FUZZY, the default, finds a text with all the words, in any case."`
}

// FoundThreads is the threads that match, latest update first.
type FoundThreads struct {
	Threads []FoundThread `json:"threads"`
}

// FoundThread is one of them.
type FoundThread struct {
	ThreadID   string `json:"thread_id"`
	ThreadName string `json:"thread_name"`
}

func (r ThreadSearch) matchFunc() (matchFunc, error) {
	words := strings.Fields(strings.ToLower(r.Query))
	switch {
	case len(words) == 0 || len(r.Query) > maxQueryBytes:
		return nil, domain.Invalidf("query must be from 1 to %d bytes", maxQueryBytes)
	case r.Limit < 0:
		return nil, domain.Invalidf("limit must be at least 1")
	case r.QueryType == "REGEX":
		return matchRegexp(r.Query)
	case r.QueryType != "" && r.QueryType != "FUZZY":
		return nil, domain.Invalidf("query_type must be FUZZY or REGEX")
	}
	return matchWords(words), nil
}

func (h handlers) search(ctx context.Context, call *api.Call, request ThreadSearch) (FoundThreads, error) {
	match, err := request.matchFunc()
	if err != nil {
		return FoundThreads{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	limited := &matcher{match: match, stop: cancel}
	threads, err := h.conversations.SearchThreads(ctx, call.Caller, limited.matches, cmp.Or(request.Limit, defaultSearchLimit))
	if limited.isExhausted() {
		return FoundThreads{}, domain.Invalidf("query takes too long to match against your threads; make it simpler")
	}
	return FoundThreads{api.Each(threads, func(thread domain.Conversation) FoundThread { return FoundThread{thread.ID, thread.Name} })}, err
}
