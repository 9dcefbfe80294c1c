package store

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
)

// A compatible server may answer to any name, and each name takes room in the day's row.
func TestUsageIsCountedUnderMoreModelsThanARowHolds(t *testing.T) {
	const models = 1000
	s, chat := newChat(t)
	account := domain.Account{ID: chat.AccountID, EndUserMonthlyTokenLimit: 1}
	require.NoError(t, s.CreateAccount(t.Context(), account, domain.APIKey{ID: NewID(), AccountID: account.ID, Hash: "hash"}))
	payer, began := domain.Payer{AccountID: account.ID, EndUser: domain.EndUser{ID: "kim"}}, s.Now()
	each := domain.Usage{InputTokens: 2, CachedInputTokens: 1, OutputTokens: 3}
	for i := range models {
		model := domain.Model{Provider: domain.OpenAI, Name: fmt.Sprintf("%0100d", i)}
		require.NoError(t, s.AddUsage(t.Context(), payer, ModelCall{Model: model, Usage: each}))
	}

	days, err := s.Usage(t.Context(), payer, began, s.Now())
	require.NoError(t, err)
	require.Len(t, days, models)
	for _, day := range days {
		require.Equal(t, each, day.Usage)
	}
	caller, err := s.ReadPayer(t.Context(), payer)
	require.NoError(t, err)
	assert.EqualValues(t, 5*models, caller.EndUser.MonthTokens)
}
