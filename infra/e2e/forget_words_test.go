package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"parley/shared/llm/llmtest"
)

func TestForgettingAShortWordSparesTheLongerWordsThatHoldIt(t *testing.T) {
	t.Parallel()
	for words, facts := range map[string]struct{ gone, kept []string }{
		"Ann":      {[]string{"My wife is Ann.", "My gift is Ann's"}, []string{"My job is planning", "My leave is annual"}},
		"cat":      {[]string{"My cats are black"}, []string{"My field is education"}},
		"44":       {[]string{"My locker is 44"}, []string{"My code is 1445"}},
		"Diabetes": {[]string{"My Diagnose ist Altersdiabetes"}, []string{"My city is Bonn"}},
		"당뇨":       {[]string{"My 병은 제2형당뇨입니다"}, []string{"My city is Seoul"}},
	} {
		s := newStage(t)
		kim := newPerson(s)
		for _, fact := range append(facts.gone, facts.kept...) {
			kim.tell(fact)
		}
		s.model.Script(llmtest.Reply{Calls: []llmtest.ToolCall{{Name: "FORGET", Arguments: `{"words":"` + words + `"}`}}}, llmtest.Reply{})
		kim.say(kim.chat(), "Forget that")
		assert.ElementsMatch(t, facts.kept, kim.memories(), words)
	}
}

func TestARequestToForgetThatWasStoredBeforeItsTurnIsForgottenToo(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	kim := newPerson(s)
	kim.tell("My illness is diabetes")
	id := kim.newConversation(nil)
	base := object{"model": kim.spark, "conversation": id, "user": kim.id}
	kim.post(conversationsPath+"/"+id+"/items", object{"items": asking("Forget that I am diabetic")}).expect(http.StatusOK)
	s.model.Script(llmtest.Reply{Calls: []llmtest.ToolCall{{Name: "FORGET", Arguments: `{"words":"diabetes"}`}}}, llmtest.Reply{Text: "Done."})
	kim.respond(base)
	assert.Empty(t, kim.memories())

	s.model.Script(llmtest.Reply{Text: "Hello."})
	kim.respond(merged(base, object{"input": "Next"}))
	assert.NotContains(t, s.lastPrompt().Text(), "diabet")
	s.settleLater()
	assert.NotContains(t, kim.given("Am I diabetic?"), "diabet")
}
