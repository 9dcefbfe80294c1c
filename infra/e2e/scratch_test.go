package e2e

import (
	"net/http"
	"testing"

	"parley/shared/llm/llmtest"
)

func TestARunWithoutAThreadShowsTheImageThatItMade(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	d := &dialogue{client: s.admin, model: s.model}
	d.plan(callingTools("GENERATE_IMAGE", logoRequest), llmtest.Reply{})
	answer := s.admin.post(inlineRunPath, object{"messages": runMessages("Make a logo"), "stream": false}).expect(http.StatusOK)
	d.assertGeneratedImage(answer.text("metadata.images.0.url"))
}
