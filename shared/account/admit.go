// Package account decides who may do what. It admits requests, and manages
// accounts, keys and teams.
//
// Nothing that grants access is cached: the key, the account, the team, the
// spark and the share are read afresh for every request, so a withdrawal holds
// from the next one.
package account

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"parley/shared/domain"
	"parley/shared/store"
)

// maxConversationIDBytes is the length of a UUID; a thread's id is shorter.
const maxConversationIDBytes = 36

// maxEndUserIDBytes is 256 characters at their longest.
const maxEndUserIDBytes = 1024

// Service is the package's operations on one store.
type Service struct {
	store     *store.Store
	rateLimit int64
}

// New makes a Service. rateLimit is for accounts that have none of their own.
func New(rows *store.Store, rateLimit int64) *Service {
	return &Service{store: rows, rateLimit: rateLimit}
}

// Pass is an admitted request: its caller, and the only way to its subject.
type Pass struct {
	Caller        domain.Caller
	RateLimit     int64
	RateRemaining int64
	RateResetsIn  time.Duration

	secret       string
	namesSpark   bool
	spark        *domain.SparkView
	conversation *store.Conversation
}

// Admit authenticates a key or a token, counts the request, and reads its
// subject, whose ids are as the caller wrote them. Past a rate limit it returns
// both a Pass, for the headers, and an error.
func (s *Service) Admit(ctx context.Context, key string, subject domain.Subject) (*Pass, error) {
	subject = wellFormed(subject)
	credential, err := s.credential(ctx, key)
	if err != nil {
		return nil, err
	}
	access, err := s.store.ReadAccess(ctx, credential, subject, s.rateLimit)
	switch {
	case err != nil:
		return nil, err
	case access == nil && credential.Token != nil:
		return nil, invalidToken()
	case access == nil:
		return nil, domain.Errorf(domain.CodeUnauthorized, "Invalid API key")
	}
	if credential.Token != nil {
		// Whatever asks for a full key must not take a token for the key that made it.
		access.Caller.Key.Scope = domain.ScopeChat
	}
	rate := access.Rate
	pass := &Pass{
		Caller:        access.Caller,
		RateLimit:     rate.Limit,
		RateRemaining: max(rate.Limit-rate.Requests, 0),
		RateResetsIn:  max(rate.WindowEnds.Sub(s.store.Now()), time.Second),
		secret:        key,
		namesSpark:    subject.SparkRef != "" || access.Conversation != nil && access.Conversation.SparkID != "",
		spark:         access.Spark,
		conversation:  access.Conversation,
	}
	if rate.Requests <= rate.Limit {
		return pass, nil
	}
	message := "Rate limit of %d requests a minute exceeded"
	if rate.IsEndUsers {
		message += " for this end user"
	}
	return pass, domain.Errorf(domain.CodeRateLimited, message, rate.Limit).RetryIn(pass.RateResetsIn)
}

// wellFormed drops the ids that could name nothing, so that none reaches a key.
func wellFormed(subject domain.Subject) domain.Subject {
	subject.SparkRef = strings.ToLower(subject.SparkRef)
	if !domain.IsSlug(subject.SparkRef) {
		subject.SparkRef = ""
	}
	subject.ConversationID = strings.ToLower(subject.ConversationID)
	if !domain.IsSlug(subject.ConversationID) || len(subject.ConversationID) > maxConversationIDBytes {
		subject.ConversationID = ""
	}
	if len(subject.EndUserID) > maxEndUserIDBytes {
		subject.EndUserID = ""
	}
	if domain.CheckLength("id", subject.Alias, domain.MaxNameLength) != nil {
		subject.Alias = ""
	}
	return subject
}

// A key is 192 random bits, so a fast hash is enough.
func hashKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

// Spark returns the request's spark, if the caller may talk to it.
func (p *Pass) Spark() (domain.SparkView, error) {
	switch {
	case !p.namesSpark:
		return domain.SparkView{}, domain.Invalidf("Spark ID is required")
	case p.spark == nil:
		return domain.SparkView{}, domain.NotFound("Spark")
	case !p.tokenCovers(p.spark.ID), !p.spark.IsPublic && !hasGrant(p.Caller, *p.spark):
		return domain.SparkView{}, domain.AccessDenied()
	}
	return *p.spark, nil
}

// OwnSpark returns the request's spark, if the caller owns it.
func (p *Pass) OwnSpark() (domain.SparkView, error) {
	spark, err := p.Spark()
	if err == nil && spark.OwnerID != p.Caller.Account.ID {
		return domain.SparkView{}, domain.AccessDenied()
	}
	return spark, err
}

// hasGrant reports whether a spark is the caller's own, shared with it, or in its
// team. The last two hold only while the caller and the owner are teammates.
func hasGrant(caller domain.Caller, spark domain.SparkView) bool {
	if spark.OwnerID == caller.Account.ID {
		return true
	}
	areTeammates := caller.Team.ID != "" && spark.OwnerTeamID == caller.Team.ID
	return areTeammates && (spark.IsShared || spark.TeamID == caller.Team.ID)
}

// Conversation returns the request's conversation, if it is of this kind and the caller's: with a token, its end user's.
func (p *Pass) Conversation(kind domain.ConversationKind) (store.Conversation, error) {
	if p.conversation == nil || p.conversation.Kind != kind || !p.tokenHolds(p.conversation.Conversation) {
		return store.Conversation{}, domain.NotFound(string(kind))
	}
	return *p.conversation, nil
}
