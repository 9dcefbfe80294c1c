// Package spark manages personas and their sharing.
package spark

import (
	"cmp"
	"context"
	"strings"

	"parley/shared/account"
	"parley/shared/domain"
	"parley/shared/store"
)

// The limits of a spark, which must fit in one row.
const (
	maxDescriptionLength = 2000
	maxSystemPromptBytes = 200_000
)

// Service is the package's operations on one store.
type Service struct{ store *store.Store }

// New makes a Service.
func New(rows *store.Store) *Service { return &Service{store: rows} }

// Create makes a spark of the caller's, as fill describes it.
func (s *Service) Create(ctx context.Context, caller domain.Caller, fill func(*domain.Spark)) (domain.Spark, error) {
	id := store.NewID()
	return s.store.SaveSpark(ctx, id, func(*domain.Spark) (domain.Spark, error) {
		return s.apply(caller, domain.Spark{ID: id, OwnerID: caller.Account.ID, CreatedAt: s.store.Now()}, fill)
	})
}

// Update changes the request's spark, which the caller must own.
func (s *Service) Update(ctx context.Context, pass *account.Pass, change func(*domain.Spark)) (domain.Spark, error) {
	spark, err := pass.OwnSpark()
	if err != nil {
		return domain.Spark{}, err
	}
	return s.store.SaveSpark(ctx, spark.ID, func(current *domain.Spark) (domain.Spark, error) {
		if current == nil {
			return domain.Spark{}, domain.NotFound("Spark")
		}
		return s.apply(pass.Caller, *current, change)
	})
}

// ClearDeletedTeams empties the TeamID of each spark whose team is gone. The caller's
// own team was read with the request, so only another team costs a round trip.
func (s *Service) ClearDeletedTeams(ctx context.Context, caller domain.Caller, sparks []domain.Spark) error {
	var others []*string
	for i := range sparks {
		if sparks[i].TeamID != caller.Team.ID {
			others = append(others, &sparks[i].TeamID)
		}
	}
	return s.store.ClearDeletedTeams(ctx, others...)
}

func (s *Service) apply(caller domain.Caller, spark domain.Spark, change func(*domain.Spark)) (domain.Spark, error) {
	teamBefore := spark.TeamID
	change(&spark)
	spark.Slug = strings.ToLower(spark.Slug)
	spark.UpdatedAt = s.store.Now()
	switch {
	case spark.Slug != "" && (!domain.IsSlug(spark.Slug) || domain.IsUUID(spark.Slug)):
		return spark, domain.Invalidf("slug must be at most %d letters, digits, '-' and '_', and not a UUID", domain.MaxSlugBytes)
	case spark.TeamID != "" && spark.TeamID != teamBefore && spark.TeamID != caller.Team.ID:
		return spark, domain.Invalidf("teamId must be your own team's")
	case len(spark.SystemPrompt) > maxSystemPromptBytes:
		return spark, domain.Invalidf("systemPrompt must be at most %d bytes", maxSystemPromptBytes)
	}
	return spark, cmp.Or(
		domain.CheckName("name", spark.Name),
		domain.CheckLength("discipline", spark.Discipline, domain.MaxNameLength),
		domain.CheckLength("description", spark.Description, maxDescriptionLength),
		checkSettings(spark.Settings),
	)
}

// Share lets a teammate talk to the request's spark, which the caller must own.
func (s *Service) Share(ctx context.Context, pass *account.Pass, accountID string) error {
	spark, err := pass.OwnSpark()
	if err != nil {
		return err
	}
	other, err := s.store.Account(ctx, accountID)
	if err != nil && !domain.HasCode(err, domain.CodeNotFound) {
		return err
	}
	// One answer for a stranger and for nobody, so that ids cannot be probed.
	if other.TeamID == "" || other.TeamID != pass.Caller.Team.ID || other.ID == spark.OwnerID {
		return domain.Invalidf("accountId must be another member of your team")
	}
	return s.store.Share(ctx, spark.ID, accountID)
}

// Unshare undoes Share.
func (s *Service) Unshare(ctx context.Context, pass *account.Pass, accountID string) error {
	spark, err := pass.OwnSpark()
	if err != nil {
		return err
	}
	if !domain.IsUUID(accountID) {
		return domain.Invalidf("accountId must be an account's id")
	}
	return s.store.Unshare(ctx, spark.ID, accountID)
}
