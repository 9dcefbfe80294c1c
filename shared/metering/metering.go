// Package metering counts each call to a model to the account that caused it,
// and holds accounts to their token limits.
package metering

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"parley/shared/domain"
	"parley/shared/llm"
	"parley/shared/store"
)

// countTimeout bounds the write of one call's usage.
const countTimeout = 5 * time.Second

// reservedOutputTokens is what a call in flight is expected to write at most, reasoning included.
const reservedOutputTokens = 4096

// Models hands out the stage's models, each time on some account's meter.
type Models struct {
	router *llm.Router
	store  *store.Store
	logger *slog.Logger
}

// NewModels makes a Models.
func NewModels(router *llm.Router, rows *store.Store, logger *slog.Logger) *Models {
	return &Models{router: router, store: rows, logger: logger}
}

// Resolve is Router.Resolve.
func (m *Models) Resolve(model, provider, preferredProvider string) (domain.Model, error) {
	return m.router.Resolve(model, provider, preferredProvider)
}

// DefaultFallbacks is Router.DefaultFallbacks.
func (m *Models) DefaultFallbacks(model domain.Model) []domain.Model {
	return m.router.DefaultFallbacks(model)
}

// For returns a caller's meter, unless it is past its token limit.
func (m *Models) For(caller domain.Caller) (*Meter, error) {
	if err := caller.CheckTokenLimit(m.store.Now()); err != nil {
		return nil, err
	}
	return m.Deferred(caller), nil
}

// ForPayer is For in background work. It reads the limits and the use afresh. endUserID may be empty.
func (m *Models) ForPayer(ctx context.Context, accountID, endUserID string) (*Meter, error) {
	caller, err := m.store.ReadPayer(ctx, domain.Payer{AccountID: accountID, EndUser: domain.EndUser{ID: endUserID}})
	if err != nil {
		return nil, err
	}
	return m.For(caller)
}

// Deferred is For with no check yet, for work that may need no model. Each call checks the limit.
func (m *Models) Deferred(caller domain.Caller) *Meter {
	if caller.Budget == nil {
		caller.Budget = &domain.Budget{}
	}
	return &Meter{Router: m.router, AccountID: caller.Account.ID, models: m, caller: caller}
}

// Meter is the Router for one request or job, and counts each call to one
// account. Counts are written while the work goes on, so they add no round trip of
// their own; call Wait before replying, since Lambda freezes what is left running.
type Meter struct {
	*llm.Router
	AccountID string
	// IsSerial writes each count at once, for work that has nothing to do meanwhile.
	IsSerial bool

	models  *Models
	caller  domain.Caller
	pending sync.WaitGroup
	// held is an embedding, most often of a turn's query, that waits to share the next call's write.
	held atomic.Pointer[store.ModelCall]
}

// Wait returns once every count has been written.
func (m *Meter) Wait() {
	m.write(context.Background())
	m.pending.Wait()
}

func (m *Meter) count(ctx context.Context, model domain.Model, usage domain.Usage, callErr error) {
	// A name that the provider does not know must not make a row of its own.
	if domain.HasCode(callErr, domain.CodeProviderRefused) && usage == (domain.Usage{}) {
		return
	}
	m.caller.Budget.Spend(usage.InputTokens + usage.OutputTokens)
	m.write(ctx, store.ModelCall{Model: model, Usage: usage})
}

// write begins to store calls, with the one that is held.
func (m *Meter) write(ctx context.Context, calls ...store.ModelCall) {
	if held := m.held.Swap(nil); held != nil {
		calls = append(calls, *held)
	}
	if len(calls) == 0 {
		return
	}
	addUsage := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), countTimeout)
		defer cancel()
		if err := m.models.store.AddUsage(ctx, m.caller.Payer(), calls...); err != nil {
			m.models.logger.ErrorContext(ctx, "usage was not counted", "account", m.AccountID, "error", err)
		}
	}
	if m.IsSerial {
		addUsage()
	} else {
		m.pending.Go(addUsage)
	}
}

// check refuses a call that plainly does not fit what is left of the limit.
func (m *Meter) check(estimate int) error {
	// Half the estimate, which may be too high.
	return m.caller.CheckTokens(m.caller.Budget.Spent()+int64(estimate)/2, m.models.store.Now())
}

// checkTexts is check for a prompt of texts, which it reads only if there is a limit.
func (m *Meter) checkTexts(texts ...string) error {
	if !m.caller.HasTokenLimit() {
		return nil
	}
	return m.check(domain.EstimateTokens(strings.Join(texts, " ")))
}

// Generate is Router.Generate, with every attempt counted. It refuses a prompt
// that plainly does not fit what is left of the limit. Near the limit it first
// waits for the request's other calls, whose cost is not known until they end.
func (m *Meter) Generate(ctx context.Context, request llm.Request) (llm.Response, error) {
	if m.caller.HasTokenLimit() {
		prompt := request.Tokens()
		tokens := int64(prompt + cmp.Or(request.Sampling.MaxOutputTokens, reservedOutputTokens))
		fits := func(total int64) bool { return m.caller.CheckTokens(total, m.models.store.Now()) == nil }
		if err := m.caller.Budget.Reserve(ctx, tokens, fits); err != nil {
			return llm.Response{}, err
		}
		defer m.caller.Budget.Release(tokens)
		if err := m.check(prompt); err != nil {
			return llm.Response{}, err
		}
	}
	onAttempt := request.OnAttempt
	request.OnAttempt = func(attempt llm.Attempt) {
		m.count(ctx, attempt.Model, attempt.Usage, attempt.Err)
		if onAttempt != nil {
			onAttempt(attempt)
		}
	}
	return m.Router.Generate(ctx, request)
}

// Embed is Router.Embed, counted, and held to the limit as Generate is.
func (m *Meter) Embed(ctx context.Context, request llm.EmbedRequest) (llm.EmbedResponse, error) {
	if err := m.checkTexts(request.Texts...); err != nil {
		return llm.EmbedResponse{}, err
	}
	response, err := m.Router.Embed(ctx, request)
	if err == nil && m.held.CompareAndSwap(nil, &store.ModelCall{Model: request.Model, Usage: response.Usage}) {
		m.caller.Budget.Spend(response.Usage.InputTokens)
	} else {
		m.count(ctx, request.Model, response.Usage, err)
	}
	return response, err
}

// GenerateImage is Router.GenerateImage, counted, and held to the limit as Generate is.
func (m *Meter) GenerateImage(ctx context.Context, model domain.Model, prompt string) (llm.ImageResponse, error) {
	if err := m.checkTexts(prompt); err != nil {
		return llm.ImageResponse{}, err
	}
	response, err := m.Router.GenerateImage(ctx, model, prompt)
	m.count(ctx, model, response.Usage, err)
	return response, err
}

// SearchWeb is Router.SearchWeb, counted, and held to the limit as Generate is.
func (m *Meter) SearchWeb(ctx context.Context, model domain.Model, query string) (llm.WebResponse, error) {
	if err := m.checkTexts(query); err != nil {
		return llm.WebResponse{}, err
	}
	response, err := m.Router.SearchWeb(ctx, model, query)
	m.count(ctx, model, response.Usage, err)
	return response, err
}
