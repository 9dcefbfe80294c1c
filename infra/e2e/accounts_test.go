package e2e

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/llm/llmtest"
	"parley/shared/stage"
)

// stoppedClock keeps a stage within one window of the rate limit, but for what advance adds.
func stoppedClock(s **testStage) func(string, stage.Ports) stage.Ports {
	start := time.Now().Truncate(time.Minute).Add(15 * time.Second)
	return func(_ string, ports stage.Ports) stage.Ports {
		ports.Now = func() time.Time { return start.Add(time.Duration((*s).skew.Load())) }
		return ports
	}
}

func TestTwoInstancesAdmitExactlyTheRateLimit(t *testing.T) {
	t.Parallel()
	var s *testStage
	s = newStage(t, setup{wrap: stoppedClock(&s), variables: map[string]string{"PARLEY_RATE_LIMIT": ""}})
	account := s.newAccount(nil)
	instances := []*client{account, account.at(s.newInstance())}

	var mu sync.Mutex
	remaining, refused := map[string]bool{}, 0
	var requests sync.WaitGroup
	slots := make(chan struct{}, sized(1000, 16))
	for i := range 1000 {
		requests.Go(func() {
			slots <- struct{}{}
			answer := instances[i%2].get("/api/v1/auth/me")
			<-slots
			mu.Lock()
			defer mu.Unlock()
			assert.Equal(t, "300", answer.header.Get("RateLimit-Limit"))
			if answer.status == http.StatusOK {
				remaining[answer.header.Get("RateLimit-Remaining")] = true
				return
			}
			assert.Equal(t, http.StatusTooManyRequests, answer.status)
			assert.Equal(t, "45", answer.header.Get("Retry-After"))
			refused++
		})
	}
	requests.Wait()
	assert.Equal(t, 700, refused)
	for left := range 300 {
		assert.True(t, remaining[strconv.Itoa(left)], "no reply had %d remaining", left)
	}

	s.admin.get("/api/v1/auth/me").expect(http.StatusOK)
	s.admin.patch("/api/v1/admin/accounts/"+account.id, object{"rateLimit": 1}).expect(http.StatusOK)
	s.advance(45 * time.Second)
	assert.Equal(t, "1", account.get("/api/v1/auth/me").expect(http.StatusOK).header.Get("RateLimit-Limit"))
	account.get("/api/v1/auth/me").expect(http.StatusTooManyRequests)
}

func TestAKeyIsShownOnceAndFailsOnceRevoked(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	account := s.newAccount(nil)
	created := account.post("/api/v1/api-keys", object{"name": "second"}).expect(http.StatusCreated)
	second := s.client(created.text("data.key"))
	require.Regexp(t, `^minds_[0-9a-f]{48}$`, second.key)
	assert.Equal(t, `["`+account.id+`",null,false]`, second.get("/api/v1/auth/me").field("data.[id,teamId,isAdmin]").Raw)
	assert.Equal(t, []string{"second", "first"}, fieldOfEach(account.list("/api/v1/api-keys?limit=1"), "name"))
	assert.NotContains(t, account.get("/api/v1/api-keys").body, "minds_")
	assert.Empty(t, s.storedWith(second.key))

	account.delete("/api/v1/api-keys/" + created.text("data.id")).expect(http.StatusNoContent)
	second.get("/api/v1/auth/me").refuses(http.StatusUnauthorized, "Invalid API key")
	account.post("/api/v1/api-keys", object{"scope": "root"}).refuses(http.StatusBadRequest, "scope")
}

func TestUsageCountsBackgroundWorkAndStopsAtTheTokenLimit(t *testing.T) {
	t.Parallel()
	s := newStage(t, setup{providers: []string{domain.Anthropic}})
	const perCall = 1000
	s.model.Script(llmtest.Reply{Usage: llmtest.Usage{Input: 900, Output: 100}})
	account := s.newAccount(object{"monthlyTokenLimit": 6 * perCall})
	spark := account.newSpark(nil)
	chat := account.newChat(spark, nil)
	for range 4 {
		account.say(chat, "Hello")
	}
	repeatable := account.with("Idempotency-Key", "the last")
	repeatable.say(chat, "Hello")
	s.settleLater()

	totals := map[string]int64{}
	for _, day := range account.get("/api/v1/usage").expect(http.StatusOK).field("data").Array() {
		totals[day.Get("model").Str] += day.Get("requests").Int()
		totals["tokens"] += day.Get("inputTokens").Int() + day.Get("outputTokens").Int()
	}
	assert.Equal(t, map[string]int64{"claude-sonnet-5-5": 5, "claude-haiku-5-5": 1, "tokens": 6 * perCall}, totals)
	assert.Empty(t, s.admin.get("/api/v1/usage").field("data").Array())
	assert.Empty(t, account.get("/api/v1/usage?from=2020-01-01&to=2020-12-31").expect(http.StatusOK).field("data").Array())
	account.get("/api/v1/usage?from=monday").refuses(http.StatusBadRequest, "from")

	s.model.Reset()
	for path, body := range map[string]object{
		chat + "/messages": {"content": "Hello"}, chat + "/import": {"messages": asking("Hello")},
		completionPath(spark): {}, inlineRunPath: {"messages": runMessages("Hello")},
	} {
		assert.NotEmpty(t, account.post(path, body).refuses(http.StatusTooManyRequests, "monthly limit").header.Get("Retry-After"))
	}
	repeatable.say(chat, "Hello")
	assert.Len(t, account.history(chat), 10)
	assert.Empty(t, s.model.Calls())

	s.advance(32 * 24 * time.Hour)
	account.say(chat, "A new month")
}

func TestATeamsPreferredProviderAnswersIfTheStageHasItsKey(t *testing.T) {
	t.Parallel()
	s := newStage(t, setup{providers: []string{domain.OpenAI, domain.Google}})
	created := s.admin.post("/api/v1/admin/teams", object{"name": "a team", "preferredProvider": "google"}).expect(http.StatusCreated)
	team := "/api/v1/admin/teams/" + created.text("data.id")
	member := s.newAccount(object{"teamId": created.text("data.id")})
	chat := member.newChat(member.newSpark(nil), nil)
	assert.Equal(t, domain.Google, member.say(chat, "Hello").text("provider"))
	assert.Equal(t, "gpt-6-luna", member.post(chat+"/messages", object{"content": "Hello", "model": "gpt-6-luna", "provider": "openai"}).text("model"))

	s.admin.patch(team, object{"preferredProvider": "anthropic"}).expect(http.StatusOK)
	assert.Equal(t, domain.OpenAI, member.say(chat, "Hello").text("provider"))
	s.admin.patch(team, object{"preferredProvider": "acme"}).refuses(http.StatusBadRequest, "preferredProvider")
	assert.Equal(t, []string{"anthropic"}, fieldOfEach(s.admin.list("/api/v1/admin/teams"), "preferredProvider"))

	s.admin.delete(team).expect(http.StatusNoContent)
	assert.Equal(t, []string{"", ""}, fieldOfEach(s.admin.list("/api/v1/admin/accounts"), "teamId"))
	s.admin.post("/api/v1/admin/accounts", object{"name": "late", "teamId": created.text("data.id")}).refuses(http.StatusBadRequest, "teamId")
	s.admin.post("/api/v1/admin/accounts", object{"name": "none", "rateLimit": 0}).refuses(http.StatusBadRequest, "rateLimit")
}

func TestASparkOfADeletedTeamIsInNoTeam(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	team := s.admin.post("/api/v1/admin/teams", object{"name": "a team"}).expect(http.StatusCreated).text("data.id")
	owner := s.newAccount(object{"teamId": team})
	spark := "/api/v1/sparks/" + owner.newSpark(object{"teamId": team, "isPublic": true})
	shown := func() []string {
		return append(fieldOfEach(owner.list("/api/v1/sparks"), "teamId"),
			owner.get(spark).expect(http.StatusOK).text("data.teamId"),
			s.admin.get(spark).expect(http.StatusOK).text("data.teamId"),
			owner.put(spark, object{"name": "Renamed"}).expect(http.StatusOK).text("data.teamId"),
		)
	}
	assert.Equal(t, []string{team, team, team, team}, shown())
	s.admin.delete("/api/v1/admin/teams/" + team).expect(http.StatusNoContent)
	assert.Equal(t, []string{"", "", "", ""}, shown())
}

func TestAPromptThatOutgrowsItsRowOnceEscapedIsRefused(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.admin.newSpark(object{"systemPrompt": strings.Repeat("\"\n", 100_000)})
	s.admin.post("/api/v1/sparks", object{"name": "Ada", "systemPrompt": strings.Repeat("\x1b", 100_000)}).
		refuses(http.StatusBadRequest, "systemPrompt")
}
