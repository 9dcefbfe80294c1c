package generate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/config"
	"parley/shared/domain"
)

func TestAPersonaIsBuiltOnceAndAgainAfterEachChange(t *testing.T) {
	engine, err := New(Parts{}, config.Settings{})
	require.NoError(t, err)
	spark := domain.Spark{ID: "a", Name: "Ada", SystemPrompt: strings.Repeat("Be kind. ", 100)}
	for _, field := range []*string{&spark.Name, &spark.Discipline, &spark.Description, &spark.SystemPrompt} {
		before := engine.personaOf(spark)
		*field += "changed"
		after := engine.personaOf(spark)
		assert.Equal(t, strings.Count(before.text, "changed")+1, strings.Count(after.text, "changed"))
		assert.NotEqual(t, before.digest, after.digest)
		assert.Zero(t, testing.AllocsPerRun(10, func() { engine.personaOf(spark) }))
	}
}
