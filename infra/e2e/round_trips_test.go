//go:build !aws

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const roundTripTries = 10

// atMost checks the round trips of a warm request. A busy machine can only make
// calls overlap less, so the request is repeated, with slower calls, while they are too many.
func (r *roundTrips) atMost(t *testing.T, most int, request func()) {
	t.Helper()
	least := 1000
	for tries := 0; tries < roundTripTries && least > most; tries++ {
		r.extraDelay.Store(int64(tries) * int64(40*time.Millisecond))
		began := r.change(0)
		request()
		least = min(least, r.change(0)-began)
	}
	assert.LessOrEqual(t, least, most, "round trips")
}

func TestAPageOfHistoryIsReadBesideItsForks(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "chats")
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	s.admin.post(chat+"/import", object{"messages": importedMessages(0, 6)}).expect(http.StatusOK)
	trips.atMost(t, 2, func() { assert.Len(t, s.admin.history(chat), 6) })
}

func TestOwnAndSharedSparksAreListedTogether(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "sparks")
	spark := s.admin.newSpark(nil)
	trips.atMost(t, 3, func() { assert.Contains(t, s.admin.get("/api/v1/sparks").body, spark) })
}

func TestASearchOfThreadsStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "threads")
	var threads []string
	for i := range 30 {
		threads = append(threads, s.admin.newThread())
		s.admin.run(threads[i], 0, fmt.Sprint("otter number", i%2))
	}
	slices.Reverse(threads)
	search := func(query string, limit int) []string {
		return fieldOfEach(s.admin.post(threadsPath+"/search", object{"query": query, "limit": limit}).field("threads").Array(), "thread_id")
	}
	// Admission and the list take three, and each batch of threads one.
	trips.atMost(t, 4, func() { assert.Equal(t, threads[:3], search("otter", 3)) })
	trips.atMost(t, 5, func() { assert.Len(t, search("number0", 100), 15) })
}

func TestAnExportReadsManyChatsAndUploadsAtOnce(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "chats")
	spark := s.admin.newSpark(nil)
	const count = 20
	for range count {
		s.admin.say(s.admin.newChat(spark, object{"endUserId": "kim"}), "Hello")
		s.admin.uploadFile([]byte("A note."), object{"name": "note.txt", "endUserId": "kim"})
	}
	s.settle()
	trips.atMost(t, count, func() {
		exported := s.admin.get("/api/v1/end-users/kim/export").expect(http.StatusOK)
		assert.Equal(t, slices.Repeat([]string{"[2,1]"}, count), fieldOfEach(exported.field("data.chats").Array(), "[messages.#,traces.#]"))
		assert.Len(t, exported.field("data.uploads.#.url").Array(), count)
	})
}

func TestAnEndUsersChatsAreReadOnceForTheirList(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "chats")
	s.admin.newChat(s.admin.newSpark(nil), object{"endUserId": "kim"})
	// Admission, the list in either format, the chats, their end user, and their sparks.
	trips.atMost(t, 6, func() { assert.Len(t, s.admin.list("/api/v1/chats?endUserId=kim"), 1) })
}

func TestAFullPageOfItemsIsOneRead(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "chats")
	path := "/api/v1/openai/conversations/" + s.admin.newConversation(object{"items": importedMessages(0, 150)}) + "/items?limit=100"
	// Admission, the saved forks, and the page.
	trips.atMost(t, 3, func() { assert.Len(t, s.admin.get(path).expect(http.StatusOK).field("data").Array(), 100) })
}

func TestAChatsFirstFeedbackReadsTheChatOnce(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "chats")
	spark := s.admin.newSpark(nil)
	var paths []string
	for range roundTripTries {
		chat := s.admin.newChat(spark, object{"endUserId": "kim"})
		s.admin.say(chat, "Hello")
		paths = append(paths, chat+"/messages/"+s.admin.history(chat)[1].Get("id").String()+"/feedback")
	}
	// Admission, the answer, the chat's mark, any earlier feedback, and the write.
	trips.atMost(t, 5, func() {
		s.admin.put(paths[0], object{"rating": "up"}).expect(http.StatusOK)
		paths = paths[1:]
	})
}
