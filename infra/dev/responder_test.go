package dev

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/llm"
)

func TestTheResponderNamesAPassageAsItIsWritten(t *testing.T) {
	for _, source := range []string{"https://example.com/tides", "환불 규정"} {
		question := domain.TextMessage(domain.RoleUser, "[cite:a1] "+generate.Material(source, "A passage."))
		response, err := responder{}.Generate(t.Context(), llm.Request{Messages: []domain.Message{question}})
		require.NoError(t, err)
		assert.Contains(t, response.Message.Text(), "**"+source+":** A passage.")
	}
}
