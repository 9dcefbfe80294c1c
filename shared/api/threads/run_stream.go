package threads

import (
	"sync"
	"time"

	"parley/shared/api"
	"parley/shared/domain"
	"parley/shared/generate"
)

// announceDelay is how long a run's id waits for its first text, so that a quick refusal keeps its HTTP status.
const announceDelay = 2 * time.Second

// runStream sends a run's events. A text delta advances sequence_number by its
// bytes and any other event by one, so a replay of the stored answer numbers
// its events as the live run did, and can resume within the text.
type runStream struct {
	events   *api.Events
	thread   ID
	sequence int64
	after    int64 // events up to this number are not sent

	opening  sync.Once
	question int64 // zero outside a thread
	timer    *time.Timer
}

// event is the data of one event.
type event[T any] struct {
	Data           T     `json:",embed"`
	SequenceNumber int64 `json:"sequence_number"`
}

func send[T any](s *runStream, name string, step int, data T) {
	if s.sequence += int64(step); s.sequence > s.after {
		s.events.Send(name, event[T]{data, s.sequence})
	}
}

type statusEvent struct {
	Status  string `json:"status"`
	Message string `json:"message"`
}

type textEvent struct {
	ContentIndex  int          `json:"content_index"`
	Text          string       `json:"text"`
	Annotations   []Annotation `json:"annotations,omitzero"`
	IsElicitation bool         `json:"is_elicitation"`
}

type annotationEvent struct {
	ContentIndex    int        `json:"content_index"`
	AnnotationIndex int        `json:"annotation_index"`
	Annotation      Annotation `json:"annotation"`
}

type toolUseEvent struct {
	ContentIndex int `json:"content_index"`
	ToolUse
}

type metadataEvent struct {
	Metadata storedMessage `json:"metadata"`
}

type storedMessage struct {
	Role      domain.Role `json:"role"`
	MessageID int64       `json:"message_id"`
	RunID     string      `json:"run_id"`
}

// begin sends the opening events, of which the first has the run's id.
func (s *runStream) begin() {
	s.opening.Do(func() {
		if s.question != 0 {
			send(s, "metadata", 1, metadataEvent{storedMessage{domain.RoleUser, s.question, runID(s.thread, s.question)}})
		}
		send(s, "response.status", 1, statusEvent{"proceeding_to_answer", "Forming the answer"})
	})
}

// stop makes sure that the stream does not begin after its handler has returned.
func (s *runStream) stop() {
	if s.timer != nil {
		s.timer.Stop()
	}
	s.opening.Do(func() {})
}

func (s *runStream) sendEvent(event generate.Event) {
	switch event := event.(type) {
	case generate.Started:
		s.question = event.Seq - 1 // before the timer starts, as its goroutine reads it
		s.timer = time.AfterFunc(announceDelay, s.begin)
	case generate.Text:
		s.begin()
		text := string(event)
		seen := len(domain.Clip(text, int(max(s.after-s.sequence, 0))))
		send(s, "response.text.delta", len(text), textEvent{Text: text[seen:]})
	}
}

// finish sends all that follows the commit.
func (s *runStream) finish(response RunResponse) {
	s.begin()
	for index, item := range response.Content {
		if item.ToolUse != nil {
			send(s, "response.tool_use", 1, toolUseEvent{index, *item.ToolUse})
			continue
		}
		for i, annotation := range item.Annotations {
			send(s, "response.text.annotation", 1, annotationEvent{index, i, annotation})
		}
		send(s, "response.text", 1, textEvent{ContentIndex: index, Text: *item.Text, Annotations: item.Annotations})
	}
	for _, warning := range response.Warnings {
		send(s, "response.warning", 1, warning)
	}
	if run := response.Metadata; run.RunID != "" {
		send(s, "metadata", 1, metadataEvent{storedMessage{domain.RoleAssistant, run.AssistantMessageID, run.RunID}})
	}
	send(s, "response", 1, response)
	s.events.SendDone("done")
}
