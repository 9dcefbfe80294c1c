package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"parley/shared/extract/sample"
	"parley/shared/llm/llmtest"
)

func TestBadlyNamedFilesAreRefusedBeforeAnyWork(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, route string) {
		s, site := newFileStage(t, setup{})
		spark, good := s.admin.newSpark(nil), site.offer("a.txt", []byte("text"))
		for want, attached := range map[string][]object{
			"attachedFiles[1] must have either url or path, not both": {good, merged(good, object{"path": "a.txt"})},
			"attachedFiles[0] must have either url or path":           {{"name": "Report"}},
			"attachedFiles[0].path must be a name among your own":     {{"path": "../notes.txt"}},
			"attachedFiles has 21 files":                              slices.Repeat([]object{good}, 21),
		} {
			s.admin.sendFiles(route, spark, withFiles("Read these", attached...)).refuses(http.StatusBadRequest, "metadata."+want)
		}
		assert.Zero(t, site.fetched())
		assert.Empty(t, s.model.Calls())
	})
}

func TestAFileThatCannotBeReadGivesItsCauseAndTheFallbackText(t *testing.T) {
	t.Parallel()
	onBothRoutes(t, func(t *testing.T, route string) {
		s, site := newFileStage(t, setup{})
		unlisted := newFileSite(t)
		failures := []struct {
			file  object
			cause string
		}{
			{object{"url": site.url + "/missing.pdf"}, "404"},
			{unlisted.offer("private.txt", []byte("not for callers")), "private address"},
			{object{"url": "report.pdf"}, "Only http and https"},
			{object{"path": "uploads/unknown.docx"}, "No upload"},
			{site.offer("cut.docx", docxSaying("lost")[:200]), "damaged"},
			{site.offer("archive.zip", sample.Zip(map[string]string{"a.bin": "a"})), "not supported"},
		}
		attached := []object{site.offer("good.txt", []byte("This one is readable"))}
		for _, failure := range failures {
			attached = append(attached, failure.file)
		}

		answer := s.admin.sendFiles(route, s.admin.newSpark(nil), withFiles("Read these", attached...)).expect(http.StatusOK)

		assert.Equal(t, append([]string{"ok"}, slices.Repeat([]string{"failed"}, len(failures))...), answer.reported("status"))
		for i, failure := range failures {
			assert.Contains(t, answer.reported("error")[i+1], failure.cause)
		}
		assert.Contains(t, s.lastPrompt().Text(), "This one is readable")
		assert.Equal(t, len(failures), strings.Count(s.lastPrompt().Text(), failureFallback))
		assert.Zero(t, unlisted.fetched())
	})
}

func TestAServerThatNeverAnswersCostsOneWait(t *testing.T) {
	t.Parallel()
	s, site := newFileStage(t, setup{fileTime: time.Second})
	spark := s.admin.newSpark(nil)
	chat := s.admin.newChat(spark, nil)
	message := withFiles("Read this", object{"url": site.url + "/silent"})

	for path, bodies := range map[string][2]object{
		chat + "/messages": {message, {"content": "Never mind"}},
		completionPath(spark): {
			{"messages": []object{message}},
			{"messages": []object{message, {"role": "assistant", "content": "I cannot."}, asking("Never mind")[0]}},
		},
	} {
		answer := s.admin.post(path, bodies[0]).expect(http.StatusOK)
		assert.Equal(t, []string{"timeout"}, answer.reported("status"))
		assert.Contains(t, s.lastPrompt().Text(), timeoutFallback)

		before := site.fetched()
		s.admin.post(path, bodies[1]).expect(http.StatusOK)
		assert.Contains(t, s.lastPrompt().Text(), timeoutFallback)
		assert.Equal(t, before, site.fetched())
	}
}

func TestFilesThatInflateEndInTheFallbackTextAndTheNextMessageWorks(t *testing.T) {
	t.Parallel()
	s, site := newFileStage(t, setup{})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	attached := []object{
		site.offer("honest.docx", sample.Bomb(4<<30)),
		site.offer("lying.docx", sample.Bomb(1000)),
		site.offer("vast.png", sample.HugePNG(50000)),
	}

	answer := s.admin.post(chat+"/messages", withFiles("Read these", attached...)).expect(http.StatusOK)

	assert.Equal(t, []string{"failed", "failed", "failed"}, answer.reported("status"))
	assert.NotContains(t, answer.reported("error"), "Internal server error")
	assert.Equal(t, 3, strings.Count(s.lastPrompt().Text(), failureFallback))

	s.admin.post(chat+"/messages", withFiles("And this?", site.offer("plain.docx", docxSaying("An ordinary file")))).expect(http.StatusOK)
	assert.Contains(t, s.lastPrompt().Text(), "An ordinary file")
}

func TestAnImageStillGoesToTheModelWhenItsTranscriptionFails(t *testing.T) {
	t.Parallel()
	s, site := newFileStage(t, setup{})
	s.model.Script(llmtest.Reply{Status: http.StatusBadRequest, Text: "The image was refused."}, llmtest.Reply{})

	answer := s.admin.sendFiles("chat", s.admin.newSpark(nil), withFiles("Look", site.offer("a.png", llmtest.PNG(30, 20))))

	assert.Equal(t, []string{"ok"}, answer.expect(http.StatusOK).reported("status"))
	assert.False(t, isTranscription(s.lastPrompt()))
	assert.Len(t, picturesIn(s.lastPrompt()), 1)
}

func TestARefusedTurnLeavesNoFileBehind(t *testing.T) {
	t.Parallel()
	s, site := newFileStage(t, setup{})
	chat := s.admin.newChat(s.admin.newSpark(nil), nil)
	s.model.Respond(transcribing(func(call llmtest.Call) llmtest.Reply {
		if len(picturesIn(call)) > 0 {
			return llmtest.Reply{Status: http.StatusBadRequest, Text: "The image was refused."}
		}
		return llmtest.Reply{}
	}))

	s.admin.post(chat+"/messages", withFiles("Look", site.offer("a.png", llmtest.PNG(30, 20)))).expect(http.StatusBadRequest)

	assert.Empty(t, s.storedWith("/files/"))
	s.admin.say(chat, "Never mind")
	assert.Len(t, s.admin.history(chat), 2)
}
