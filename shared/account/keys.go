package account

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"

	"parley/shared/domain"
	"parley/shared/store"
)

// NewSecret makes the text of an API key.
func NewSecret() string {
	var random [24]byte
	rand.Read(random[:])
	return "minds_" + hex.EncodeToString(random[:])
}

func (s *Service) newKey(accountID, name string, scope domain.Scope, secret string) domain.APIKey {
	return domain.APIKey{
		ID: store.NewID(), AccountID: accountID, Name: name, Scope: scope, Hash: hashKey(secret), CreatedAt: s.store.Now(),
	}
}

// CreateKey gives the caller another key. Its secret cannot be read again.
func (s *Service) CreateKey(ctx context.Context, caller domain.Caller, name string, scope domain.Scope) (domain.APIKey, string, error) {
	if err := domain.CheckName("name", name); err != nil {
		return domain.APIKey{}, "", err
	}
	if scope != domain.ScopeFull && scope != domain.ScopeChat {
		return domain.APIKey{}, "", domain.Invalidf(`scope must be "full" or "chat"`)
	}
	secret := NewSecret()
	key := s.newKey(caller.Account.ID, name, scope, secret)
	return key, secret, s.store.CreateKey(ctx, key)
}

// Keys lists the caller's keys.
func (s *Service) Keys(ctx context.Context, caller domain.Caller, page domain.PageRequest) (domain.Page[domain.APIKey], error) {
	return s.store.Keys(ctx, caller.Account.ID, page)
}

// RevokeKey deletes one of the caller's keys.
func (s *Service) RevokeKey(ctx context.Context, caller domain.Caller, id string) error {
	return s.store.DeleteKey(ctx, caller.Account.ID, id)
}

// Bootstrap makes secret a key of an admin, unless it is a key already. The
// admin is the stage's oldest, or a new one if there is none, so a lost key is
// replaced without losing its account. It is for whoever holds the table
// itself, and so has no caller.
func (s *Service) Bootstrap(ctx context.Context, secret string) (domain.APIKey, error) {
	known, err := s.store.KeyByHash(ctx, hashKey(secret))
	if err != nil {
		return domain.APIKey{}, err
	}
	if known != nil {
		return *known, nil
	}
	adminID, err := s.oldestAdmin(ctx)
	if err != nil {
		return domain.APIKey{}, err
	}
	key := s.newKey(cmp.Or(adminID, store.NewID()), "bootstrap", domain.ScopeFull, secret)
	if adminID != "" {
		return key, s.store.CreateKey(ctx, key)
	}
	return key, s.store.CreateAccount(ctx, domain.Account{ID: key.AccountID, Name: "admin", IsAdmin: true, CreatedAt: key.CreatedAt}, key)
}

func (s *Service) oldestAdmin(ctx context.Context) (string, error) {
	var adminID string
	err := s.store.EachAccount(ctx, func(account domain.Account) error {
		if account.IsAdmin {
			adminID = account.ID
		}
		return nil
	})
	return adminID, err
}
