package knowledge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"parley/shared/domain"
	"parley/shared/knowledge"
)

func TestAStageWithLessMemoryHoldsFewerPassages(t *testing.T) {
	f := newFixture(t)
	f.store.LimitPassages(1)
	fits := f.add(knowledge.Source{Text: fact(0)})
	f.work()
	over := f.add(knowledge.Source{Text: fact(1)})
	f.work()
	assert.Equal(t, domain.ItemReady, f.item(fits).Status)
	assert.Contains(t, f.item(over).Error, "at most 1 passages")
}
