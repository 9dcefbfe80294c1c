package e2e

import (
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/llm/llmtest"
)

// laterData names, in a recorded stage, the kinds of data that format 1 did not have.
type laterData struct {
	// RecordedAt is a time at which the token and the idempotency record are still good.
	RecordedAt time.Time
	// Token is the end user lee's, for Spark, which remembers.
	Token, Spark    string
	Panel, Response string
	// Chat has had a turn with an Idempotency-Key, whose answer is Answer.
	Chat, Answer string
}

const (
	rememberedFact = "My locker is number 4711."
	repeatedText   = "Say this once"
)

// recordLaterData stores one of each kind, and returns the routes that show them.
func recordLaterData(owner *client) (*laterData, []string) {
	s := owner.stage
	s.model.Reset()
	s.model.Respond(rememberingModel)
	lee := person{owner, "lee", owner.newSpark(object{
		"memory": "endUser", "systemPrompt": strings.Repeat("Be kind. ", 200), "temperature": 0.5, "guestFilter": object{"shelf": "open"},
	})}
	lee.tell(rememberedFact)
	owner.post(lee.path(), object{"sparkId": lee.spark, "text": "Prefers tea."}).expect(http.StatusCreated)
	owner.put(endUserPath("lee")+"/limits", object{"rateLimit": 77}).expect(http.StatusOK)
	owner.page(lee.spark, "a-page").send("Hello from a page")
	later := &laterData{Token: owner.tokenFor("lee", lee.spark).key, Spark: lee.spark, Chat: lee.chat(object{"expiresIn": 1_000_000_000})}
	owner.delete(later.Chat + "/messages/" + owner.say(later.Chat, "A slip").text("messageId")).expect(http.StatusNoContent)
	later.Answer = later.repeat(owner)
	owner.put(later.Chat+"/messages/"+later.Answer+"/feedback", object{"rating": "down", "comment": "Too short"}).expect(http.StatusOK)
	owner.delete(endUserPath("gone")).expect(http.StatusAccepted)

	later.Response = owner.respond(object{"model": "ada", "input": "I keep a quokka."}).text("id")
	conversation := "/api/v1/openai/conversations/" + owner.newConversation(object{"items": asking("An item")})
	s.settleLater()

	s.model.Respond(ownNumber)
	sparks := owner.newPanelists(2)
	group := owner.post(groupsPath, object{"name": "Shared", "sparkIds": sparks[:1]}).expect(http.StatusCreated).text("data.id")
	panel := object{"name": "A panel", "groupIds": []string{group}, "groupConfigs": []object{{"name": "Own", "sparkIds": sparks[1:]}}}
	later.Panel = panelsPath + "/" + owner.post(panelsPath, panel).expect(http.StatusCreated).text("data.id")
	owner.rate(later.Panel, "How good is the tea?").expect(http.StatusOK)
	s.settle()

	later.RecordedAt = s.now()
	response := "/api/v1/openai/responses/" + later.Response
	return later, []string{
		lee.path(), endUserPath("lee") + "/limits", endUserPath("lee") + "/export", endUserPath("gone") + "/erasure", "/api/v1/feedback",
		later.Chat, later.Chat + "/messages", later.Chat + "/messages/" + later.Answer + "/trace", owner.page(lee.spark, "a-page").route("messages"),
		response, response + "/input_items", conversation + "/items", groupsPath, panelsPath, later.Panel,
	}
}

func (d *laterData) repeat(owner *client) string {
	return owner.with("Idempotency-Key", "once").post(d.Chat+"/messages", object{"content": repeatedText}).expect(http.StatusOK).text("messageId")
}

// goOn uses what was recorded, as a reply to a GET cannot show, and then erases its end user.
func (d *laterData) goOn(owner *client) {
	s, t := owner.stage, owner.t
	s.model.Respond(rememberingModel)
	assert.Equal(t, d.Answer, d.repeat(owner))
	assert.Equal(t, "77", s.client(d.Token).get("/api/v1/chats").expect(http.StatusOK).header.Get("RateLimit-Limit"))
	given := person{owner, "lee", d.Spark}.given("Which number is my locker?")
	assert.Equal(t, 2, strings.Count(given, rememberedFact), "as a memory and as a recalled message: %s", given)

	owner.respond(object{"model": "ada", "input": "What do I keep?", "previous_response_id": d.Response})
	assert.Contains(t, s.lastPrompt().Text(), "quokka")
	s.model.Respond(ownNumber)
	owner.rate(d.Panel, "And the coffee?").expect(http.StatusOK)
	assert.Contains(t, s.lastPrompt().Text(), "How good is the tea?")

	s.model.Respond(func(llmtest.Call) llmtest.Reply { return llmtest.Reply{} })
	require.NotEmpty(t, s.storedWith(rememberedFact))
	owner.delete(endUserPath("lee")).expect(http.StatusAccepted)
	s.settleLater()
	assert.Empty(t, s.storedWith(rememberedFact))
}
