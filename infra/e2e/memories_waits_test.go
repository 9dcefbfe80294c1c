//go:build !aws

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATurnThatRemembersOtherChatsWaitsTwiceBeforeTheModelAndOnceAfter(t *testing.T) {
	t.Parallel()
	s, trips := newCountingStage(t, "chats")
	kim := newPerson(s)
	kim.client = s.newAccount(object{"retentionDays": 9})
	kim.spark = kim.newSpark(object{"memory": "endUser"})
	kim.importSmallTalk(kim.tell(lockerFact), 60)
	for number := range 5 {
		kim.tell(fmt.Sprintf("My pet%d is a cat", number))
	}
	chat := kim.chat()
	assert.Equal(t, []int{2, 1}, trips.aroundModel(s, func() { kim.say(chat, lockerQuestion) }))
	assert.Contains(t, s.lastPrompt().Text(), "user: "+lockerFact)
	assert.Contains(t, s.lastPrompt().Text(), "] My pet0 is a cat")
}
