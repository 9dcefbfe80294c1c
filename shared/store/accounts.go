package store

import (
	"context"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// Rows convert to and from their domain types directly, so a change to one of
// those stops the build here, where the stored format is decided.

type accountRow struct {
	ID                       string    `json:"id"`
	Name                     string    `json:"name"`
	TeamID                   string    `json:"team,omitzero"`
	IsAdmin                  bool      `json:"admin,omitzero"`
	RateLimit                int64     `json:"rate,omitzero"`
	MonthlyTokenLimit        int64     `json:"tokens,omitzero"`
	EndUserRateLimit         int64     `json:"endUserRate,omitzero"`
	EndUserMonthlyTokenLimit int64     `json:"endUserTokens,omitzero"`
	RetentionDays            int64     `json:"retention,omitzero"`
	CreatedAt                time.Time `json:"created"`
}

func (row accountRow) account() domain.Account { return domain.Account(row) }

type apiKeyRow struct {
	ID        string       `json:"id"`
	AccountID string       `json:"account"`
	Name      string       `json:"name"`
	Scope     domain.Scope `json:"scope"`
	Hash      string       `json:"hash"`
	PublicKey []byte       `json:"public,omitzero"`
	CreatedAt time.Time    `json:"created"`
}

// CreateAccount stores an account with its first key.
func (s *Store) CreateAccount(ctx context.Context, account domain.Account, key domain.APIKey) error {
	return s.write(ctx, append(putKey(key),
		table.Put(newItem(accountKey(account.ID), accountRow(account))),
		putPointer(accountDirectory().key(account.ID)),
	)...)
}

// Account reads one account.
func (s *Store) Account(ctx context.Context, id string) (domain.Account, error) {
	row, err := getByUUID[accountRow](ctx, s, id, accountKey, "Account")
	return row.account(), err
}

// getByUUID reads the root row of a thing that a caller named.
func getByUUID[Row any](ctx context.Context, s *Store, id string, keyOf func(string) table.Key, thing string) (Row, error) {
	var none Row
	if !domain.IsUUID(id) {
		return none, domain.NotFound(thing)
	}
	row, err := getRow[Row](ctx, s, keyOf(id))
	switch {
	case err != nil:
		return none, err
	case row == nil:
		return none, domain.NotFound(thing)
	}
	return *row, nil
}

// Accounts lists the stage's accounts.
func (s *Store) Accounts(ctx context.Context, request domain.PageRequest) (domain.Page[domain.Account], error) {
	return pageOfRows(ctx, s, accountDirectory(), request, accountKey, accountRow.account)
}

// EachAccount visits every account of the stage, newest first.
func (s *Store) EachAccount(ctx context.Context, visit func(domain.Account) error) error {
	for request := (domain.PageRequest{Limit: 100}); ; {
		page, err := s.Accounts(ctx, request)
		for _, account := range page.Items {
			if err == nil {
				err = visit(account)
			}
		}
		if request.After = page.Next; page.Next == "" || err != nil {
			return err
		}
	}
}

// UpdateAccount applies change to the account as it is now.
func (s *Store) UpdateAccount(ctx context.Context, id string, change func(*domain.Account) error) (domain.Account, error) {
	row, err := updateByUUID(ctx, s, id, accountKey, "Account", func(row *accountRow) error {
		return change((*domain.Account)(row))
	})
	return row.account(), err
}

// updateByUUID changes the root row of a thing that a caller named.
func updateByUUID[Row any](
	ctx context.Context, s *Store, id string, keyOf func(string) table.Key, thing string, change func(*Row) error,
) (Row, error) {
	var none Row
	if !domain.IsUUID(id) {
		return none, domain.NotFound(thing)
	}
	return update(ctx, s, keyOf(id), func(row *Row) (Row, []table.Op, error) {
		if row == nil {
			return none, nil, domain.NotFound(thing)
		}
		err := change(row)
		return *row, nil, err
	})
}

// DeleteAccount removes an account's root row, which stops its keys and hides its sparks.
func (s *Store) DeleteAccount(ctx context.Context, id string) error {
	return s.write(ctx, table.Delete(accountKey(id)), table.Delete(accountDirectory().key(id)))
}

// putKey stores a key twice: by hash, to authenticate, and by account, to list.
func putKey(key domain.APIKey) []table.Op {
	return []table.Op{
		table.Put(newItem(apiKeyKey(key.Hash), apiKeyRow(key))),
		table.Put(newItem(accountKeys(key.AccountID).key(key.ID), apiKeyRow(key))),
	}
}

// CreateKey stores another key of an account.
func (s *Store) CreateKey(ctx context.Context, key domain.APIKey) error {
	return s.writeOrNotFound(ctx, "Account", append(putKey(key), table.Check(accountKey(key.AccountID)).IfExists())...)
}

// KeyByHash reads a key, or nil.
func (s *Store) KeyByHash(ctx context.Context, hash string) (*domain.APIKey, error) {
	row, err := getRow[apiKeyRow](ctx, s, apiKeyKey(hash))
	return (*domain.APIKey)(row), err
}

// Keys lists an account's keys.
func (s *Store) Keys(ctx context.Context, accountID string, request domain.PageRequest) (domain.Page[domain.APIKey], error) {
	return pageOf(ctx, s, accountKeys(accountID), request, func(row apiKeyRow) domain.APIKey { return domain.APIKey(row) })
}

// DeleteKey revokes one of an account's keys.
func (s *Store) DeleteKey(ctx context.Context, accountID, id string) error {
	row, err := getByUUID[apiKeyRow](ctx, s, id, accountKeys(accountID).key, "API key")
	if err != nil {
		return err
	}
	return s.write(ctx, table.Delete(apiKeyKey(row.Hash)), table.Delete(accountKeys(accountID).key(id)))
}

// Signer is what never changes of a key that has made tokens.
type Signer struct {
	KeyHash   string
	PublicKey []byte
}

// Signer reads what verifies a key's tokens, or zero if it has made none. An
// instance reads it once, so it does not say that the key is still valid.
func (s *Store) Signer(ctx context.Context, accountID, keyID string) (Signer, error) {
	key := accountKeys(accountID).key(keyID)
	if signer, isKnown := s.hints.signers.Get(key); isKnown {
		return signer, nil
	}
	row, err := getRow[apiKeyRow](ctx, s, key)
	if row == nil || row.PublicKey == nil || err != nil {
		return Signer{}, err
	}
	signer := Signer{KeyHash: row.Hash, PublicKey: row.PublicKey}
	s.hints.signers.Add(key, signer)
	s.hints.keys.ContainsOrAdd(row.Hash, keyHint{accountID: accountID, rateStep: 1})
	return signer, nil
}

// SavePublicKey stores a key again, now with its PublicKey, unless it has been revoked.
func (s *Store) SavePublicKey(ctx context.Context, key domain.APIKey) error {
	return s.writeOrNotFound(ctx, "API key", convert(putKey(key), table.Op.IfExists)...)
}
