package store

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/table"
)

func readAccess(t *testing.T, s *Store, subject domain.Subject, rateLimit int64) *Access {
	access, err := s.ReadAccess(t.Context(), Credential{KeyHash: "hash"}, subject, rateLimit)
	require.NoError(t, err)
	return access
}

func TestAnotherInstanceSeesEachChangeOfALargeSpark(t *testing.T) {
	t.Parallel()
	s, accountID, _ := storeWithAccount(t)
	other, id := New(s.table, nil, s.now), NewID()
	format1 := sparkRow{ID: id, OwnerID: accountID, SystemPrompt: strings.Repeat("old ", 9000)}
	require.NoError(t, s.write(t.Context(), table.Put(newItem(sparkKey(id), format1))))
	expect := func(prompt string) {
		for range 2 {
			assert.Equal(t, prompt, readAccess(t, other, domain.Subject{SparkRef: id}, 100).Spark.SystemPrompt)
		}
		root, err := s.getItem(t.Context(), sparkKey(id))
		require.NoError(t, err)
		assert.LessOrEqual(t, root.Size(), 1024)
	}
	expect(format1.SystemPrompt)
	for _, prompt := range []string{strings.Repeat("new ", 9000), "Short.", strings.Repeat("long ", 9000)} {
		_, err := s.SaveSpark(t.Context(), id, func(spark *domain.Spark) (domain.Spark, error) {
			spark.SystemPrompt = prompt
			return *spark, nil
		})
		require.NoError(t, err)
		expect(prompt)
	}
	require.NoError(t, s.DeleteSpark(t.Context(), id))
	assert.Nil(t, readAccess(t, other, domain.Subject{SparkRef: id}, 100).Spark)
}

func TestAVeryHighRateIsCountedClosely(t *testing.T) {
	t.Parallel()
	s, _, _ := storeWithAccount(t)
	var rate Rate
	for range 40_000 {
		before := rate.Requests
		rate = readAccess(t, s, domain.Subject{}, 40_000).Rate
		require.GreaterOrEqual(t, rate.Requests, before, "a request that does not raise the count reads it")
	}
	// The standard deviation is 200.
	assert.InDelta(t, 40_000, rate.Requests, 1400)
	for range 20 {
		before := readAccess(t, s, domain.Subject{}, 30_000).Rate.Requests
		assert.Equal(t, before+1, readAccess(t, s, domain.Subject{}, 30_000).Rate.Requests, "a lower limit is exact at once")
	}
}

func TestAMonthsTokensAddUpAcrossMidnightsAndFormats(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	s, accountID, now := storeWithAccount(t)
	_, err := s.UpdateAccount(ctx, accountID, func(account *domain.Account) error {
		account.MonthlyTokenLimit, account.EndUserMonthlyTokenLimit = 1, 1
		return nil
	})
	require.NoError(t, err)
	_, err = s.table.Add(ctx, format1Usage(accountID).key("2027-01-28#openai/old"), map[string]int64{countInput: 900, countOutput: 100}, time.Time{})
	require.NoError(t, err)
	payer := domain.Payer{AccountID: accountID, EndUser: domain.EndUser{ID: "kim"}}
	call := ModelCall{domain.Model{Provider: "openai", Name: "new"}, domain.Usage{InputTokens: 2, CacheWriteTokens: 1, OutputTokens: 1}}
	account, endUser := int64(1000), int64(0)
	for *now = now.Add(15*time.Hour - 30*time.Second); now.Day() != 2; *now = now.Add(oneDay - 2*time.Minute) {
		for range 4 {
			month := now.Month()
			if *now = now.Add(30 * time.Second); now.Month() != month {
				account, endUser = 0, 0
			}
			require.NoError(t, s.AddUsage(ctx, payer, call, call))
			account, endUser = account+6, endUser+6
			caller := readAccess(t, s, domain.Subject{EndUserID: "kim"}, 100).Caller
			require.Equal(t, []int64{account, endUser}, []int64{caller.MonthTokens, caller.EndUser.MonthTokens}, "at %s", now)
		}
	}
	days, err := s.Usage(ctx, payer, *now, *now)
	require.NoError(t, err)
	assert.Equal(t, []domain.DailyUsage{{
		Day: "2027-02-02", Model: call.Model, Requests: 8, Usage: domain.Usage{InputTokens: 16, CacheWriteTokens: 8, OutputTokens: 8},
	}}, days)
}
