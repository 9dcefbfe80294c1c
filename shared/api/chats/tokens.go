package chats

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"parley/shared/account"
	"parley/shared/api"
	"parley/shared/domain"
)

func (h handlers) tokenRoutes(endUser string) []api.Route {
	return []api.Route{
		api.Handle(api.Route{
			Method: http.MethodPost, Path: endUser + "/tokens", Name: "createToken", Summary: "Make a token that is safe in an end user's browser",
			Status: http.StatusCreated, Subject: api.EndUserSubject,
		}, h.createToken),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: endUser + "/limits", Name: "getLimits", Summary: "Read an end user's own limits", Subject: api.EndUserSubject,
		}, getLimits),
		api.Handle(api.Route{
			Method: http.MethodPut, Path: endUser + "/limits", Name: "updateLimits", Summary: "Change the given limits of an end user", Subject: api.EndUserSubject,
		}, h.updateLimits),
	}
}

func checkPathEndUser(call *api.Call) error { return checkEndUser(call.Request.PathValue("endUserId")) }

// checkEndUser refuses an id under which nothing may be stored.
func checkEndUser(id string) error {
	if err := api.EndUserID(id).Check(); err != nil {
		return domain.Invalidf("endUserId %s", domain.AsError(err).Message)
	}
	return nil
}

// NewToken asks for a token.
type NewToken struct {
	SparkIDs  []string          `json:"sparkIds" doc:"The sparks that it may talk to: 1 to 20 ids, or slugs of yours."`
	ExpiresIn *int64            `json:"expiresIn,omitzero" doc:"In seconds: 3,600 by default, at most 86,400."`
	Filter    map[string]string `json:"filter,omitzero" doc:"Binds every search of knowledge that is made for it. Its holder can read it."`
}

// Token is a bearer key for one end user.
type Token struct {
	Token     string   `json:"token"`
	ExpiresAt api.Time `json:"expiresAt"`
}

func (h handlers) createToken(ctx context.Context, call *api.Call, body NewToken) (api.Data[Token], error) {
	const maxSeconds = int64(account.MaxTokenLifetime / time.Second)
	if err := cmp.Or(checkPathEndUser(call), api.CheckRange("expiresIn", body.ExpiresIn, maxSeconds)); err != nil {
		return api.Data[Token]{}, err
	}
	request := account.TokenRequest{SparkRefs: body.SparkIDs, Lifetime: account.DefaultTokenLifetime, Filter: body.Filter}
	if body.ExpiresIn != nil {
		request.Lifetime = time.Duration(*body.ExpiresIn) * time.Second
	}
	token, expiresAt, err := h.accounts.CreateToken(ctx, call.Pass, request)
	return api.Data[Token]{Data: Token{token, api.Time(expiresAt)}}, err
}

// Limits are an end user's own. Where one is null, the account's holds.
type Limits struct {
	RateLimit         *int64 `json:"rateLimit"`
	MonthlyTokenLimit *int64 `json:"monthlyTokenLimit"`
}

func wireLimits(limits domain.EndUserLimits) Limits {
	return Limits{api.OrNull(limits.RateLimit), api.OrNull(limits.MonthlyTokenLimit)}
}

// LimitsFields change an end user's own limits.
type LimitsFields struct {
	RateLimit         api.Limit `json:"rateLimit,omitzero" doc:"Requests with a token, a minute; null for the account's endUserRateLimit."`
	MonthlyTokenLimit api.Limit `json:"monthlyTokenLimit,omitzero" doc:"Null for the account's endUserMonthlyTokenLimit."`
}

func getLimits(_ context.Context, call *api.Call, _ api.Nothing) (api.Data[Limits], error) {
	return api.Data[Limits]{Data: wireLimits(call.Caller.EndUser.Limits)}, checkPathEndUser(call)
}

func (h handlers) updateLimits(ctx context.Context, call *api.Call, body LimitsFields) (api.Data[Limits], error) {
	err := cmp.Or(checkPathEndUser(call), api.CheckLimit("rateLimit", body.RateLimit), api.CheckLimit("monthlyTokenLimit", body.MonthlyTokenLimit))
	if err != nil {
		return api.Data[Limits]{}, err
	}
	endUser, err := h.accounts.UpdateEndUserLimits(ctx, call.Caller, func(limits *domain.EndUserLimits) {
		api.ApplyLimit(body.RateLimit, &limits.RateLimit)
		api.ApplyLimit(body.MonthlyTokenLimit, &limits.MonthlyTokenLimit)
	})
	return api.Data[Limits]{Data: wireLimits(endUser.Limits)}, err
}
