package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"parley/shared/domain"
	"parley/shared/table"
)

// hintCapacity bounds each of an instance's hints to a few megabytes.
const hintCapacity = 8192

// hints say which rows a request will need, so that all can be read at once, or
// hold what never changes. A wrong hint costs a round trip and never a wrong answer.
type hints struct {
	keys          *lru.Cache[string, keyHint]
	plans         *lru.Cache[planKey, []table.Key]
	signers       *lru.Cache[table.Key, Signer]
	earlierTokens *lru.Cache[table.Key, int64]
	// decoded has the rows of sharedRowIn, by their Rev.
	decoded *lru.Cache[string, any]
	// exhausted has the rate counters of the end users who were last seen at their limit.
	exhausted *lru.Cache[table.Key, struct{}]
}

type keyHint struct {
	accountID string
	rateStep  int64
}

type planKey struct {
	keyHash string
	subject domain.Subject
}

func newHints() hints {
	return hints{
		keys: newHint[string, keyHint](), plans: newHint[planKey, []table.Key](), signers: newHint[table.Key, Signer](),
		earlierTokens: newHint[table.Key, int64](), exhausted: newHint[table.Key, struct{}](), decoded: newHint[string, any](),
	}
}

func newHint[Key comparable, Value any]() *lru.Cache[Key, Value] {
	// New fails only for a capacity below one.
	hint, _ := lru.New[Key, Value](hintCapacity)
	return hint
}

// Credential is what a request came with: a key, or a verified token that the key made.
type Credential struct {
	KeyHash string
	Token   *domain.Token
}

// Access is everything that decides whether a request may go on, read afresh.
type Access struct {
	Caller       domain.Caller
	Rate         Rate
	Spark        *domain.SparkView // nil when there is none
	Conversation *Conversation     // nil when the caller has none by that id
}

// ReadAccess counts a request and reads its key, account, team, quota and
// subject. On an instance that has seen the key and the subject, that is one
// round trip. It returns nil for a key that is unknown or whose account is gone, and
// for a token whose end user was erased.
func (s *Store) ReadAccess(ctx context.Context, credential Credential, subject domain.Subject, defaultRateLimit int64) (*Access, error) {
	hint, isKnown := s.hints.keys.Get(credential.KeyHash)
	if !isKnown {
		key, err := getRow[apiKeyRow](ctx, s, apiKeyKey(credential.KeyHash))
		if key == nil || err != nil {
			return nil, err
		}
		hint = keyHint{accountID: key.AccountID, rateStep: 1}
	}
	if credential.Token != nil {
		subject.EndUserID = credential.Token.EndUserID
	}

	now := s.Now()
	count := s.startCount(ctx, hint, credential.Token, now)
	var access *Access
	var oversized []*table.Item
	plan, _ := s.hints.plans.Get(planKey{credential.KeyHash, subject})
	used, err := s.resolve(ctx, count.addTo(plan), func(rows *snapshot) {
		count.readFrom(rows)
		access = rows.access(credential, hint.accountID, subject, now)
		oversized = rows.oversizedSparks
	})
	if err = cmp.Or(err, count.wait()); err != nil {
		return nil, err
	}
	if access == nil {
		// Forgetting the key stops it from spending its account's rate limit.
		s.hints.keys.Remove(credential.KeyHash)
		return nil, nil
	}
	if token := credential.Token; token != nil && token.Generation != access.Caller.EndUser.Generation {
		return nil, count.refund(ctx)
	}

	limit := cmp.Or(access.Caller.Account.RateLimit, defaultRateLimit)
	if next := (keyHint{hint.accountID, rateStep(limit)}); !isKnown || next != hint {
		s.hints.keys.Add(credential.KeyHash, next)
	}
	if !slices.Equal(plan, used) {
		// The subject may be a slice of a large request, which the hint must not keep alive.
		subject = domain.Subject{
			SparkRef:       strings.Clone(subject.SparkRef),
			ConversationID: strings.Clone(subject.ConversationID),
			EndUserID:      strings.Clone(subject.EndUserID),
			Alias:          strings.Clone(subject.Alias),
		}
		s.hints.plans.Add(planKey{credential.KeyHash, subject}, used)
	}
	s.splitSparks(ctx, oversized)
	if access.Rate, err = count.settle(ctx, limit, access.Caller.EndUserLimits().RateLimit); err != nil {
		return nil, err
	}
	return access, s.addEarlierTokens(ctx, &access.Caller, now)
}

// ReadPayer reads an account and its end user with what they have used, for
// background work to check against their token limits.
func (s *Store) ReadPayer(ctx context.Context, payer domain.Payer) (domain.Caller, error) {
	var caller domain.Caller
	now := s.Now()
	_, err := s.resolve(ctx, nil, func(rows *snapshot) {
		caller.EndUser = rows.endUser(payer.AccountID, payer.EndUser.ID)
		if account := sharedRowIn[accountRow](rows, accountKey(payer.AccountID)); account != nil {
			caller.Account = account.account()
			rows.addRecentTokens(&caller, now)
		}
	})
	switch {
	case err != nil:
		return caller, err
	case caller.Account.ID == "":
		return caller, domain.NotFound("Account")
	}
	return caller, s.addEarlierTokens(ctx, &caller, now)
}

// access follows the rows from a key to a subject.
func (rows *snapshot) access(credential Credential, accountID string, subject domain.Subject, now time.Time) *Access {
	var access Access
	key := sharedRowIn[apiKeyRow](rows, apiKeyKey(credential.KeyHash))
	account := sharedRowIn[accountRow](rows, accountKey(accountID))
	endUserID := subject.EndUserID
	if subject.ConversationID != "" {
		access.Conversation = rows.conversation(accountID, subject.ConversationID)
	}
	if subject.Alias != "" {
		access.Conversation = rows.aliased(accountID, aliasKey(accountID, endUserID, rows.sparkID(accountID, subject, nil), digest(subject.Alias)))
	}
	if access.Conversation != nil && credential.Token == nil {
		endUserID = cmp.Or(access.Conversation.EndUserID, endUserID)
	}
	access.Caller.EndUser = rows.endUser(accountID, endUserID)
	if sparkID := rows.sparkID(accountID, subject, access.Conversation); sparkID != "" {
		access.Spark = rows.sparkWithManifest(accountID, sparkID)
	}
	if key == nil || account == nil || key.AccountID != accountID {
		return nil
	}
	if account.TeamID != "" {
		if team := sharedRowIn[teamRow](rows, teamKey(account.TeamID)); team != nil {
			access.Caller.Team = team.team()
		}
	}
	access.Caller.Key, access.Caller.Token = domain.APIKey(*key), credential.Token
	access.Caller.Account = account.account()
	access.Caller.Account.TeamID = access.Caller.Team.ID
	rows.addRecentTokens(&access.Caller, now)
	if access.Conversation != nil && access.Conversation.hasExpired(access.Caller.Account, now) {
		access.Conversation = nil
	}
	return &access
}

// endUser is zero for an empty id.
func (rows *snapshot) endUser(accountID, id string) domain.EndUser {
	if id == "" {
		return domain.EndUser{}
	}
	return rowIn[endUserRow](rows, endUserKey(accountID, RefOfEndUser(id))).endUser(id)
}

func (rows *snapshot) sparkID(accountID string, subject domain.Subject, conversation *Conversation) string {
	switch {
	case domain.IsUUID(subject.SparkRef):
		return subject.SparkRef
	case subject.SparkRef != "":
		if slug := sharedRowIn[slugRow](rows, accountSlugs(accountID).key(subject.SparkRef)); slug != nil {
			return slug.SparkID
		}
	case conversation != nil:
		return conversation.SparkID
	}
	return ""
}

func (rows *snapshot) sparkWithManifest(callerID, id string) *domain.SparkView {
	view := rows.spark(callerID, id)
	if manifest := rows.item(manifestKey(id)); manifest != nil && view != nil {
		view.Manifest = manifest.Data
	}
	return view
}

// spark returns nil for a spark that is gone, or whose owner is.
func (rows *snapshot) spark(callerID, id string) *domain.SparkView {
	spark := rows.wholeSpark(id)
	if spark == nil {
		return nil
	}
	view := &domain.SparkView{Spark: *spark}
	if spark.OwnerID == callerID {
		return view
	}
	view.IsShared = rows.item(sharedSparks(callerID).key(id)) != nil
	owner := sharedRowIn[accountRow](rows, accountKey(spark.OwnerID))
	if owner == nil {
		return nil
	}
	view.OwnerTeamID = owner.TeamID
	return view
}

// conversation returns nil for one that is gone, or whose end user was erased.
func (rows *snapshot) conversation(accountID, id string) *Conversation {
	item := rows.item(conversationKey(accountID, id))
	if item == nil {
		return nil
	}
	conversation, err := decodeConversation(item)
	if err != nil {
		rows.err = err
		return nil
	}
	if rows.isErased(accountID, conversation.EndUserID, conversation.generation) {
		return nil
	}
	return &conversation
}
