package generate

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/attachment"
	"parley/shared/domain"
	"parley/shared/store"
)

// greetingRequest is asked in place of an empty history.
const greetingRequest = "Introduce yourself in two or three sentences: who you are, and what you can help with."

// maxOpenCalls is more than the messages of one request could answer.
const maxOpenCalls = 1000

// acceptHistory refuses a completion's history that does not end in something
// to answer, or whose calls and results do not pair up.
func (r *run) acceptHistory() error {
	if len(r.Messages) == 0 {
		r.Messages = []domain.Message{domain.TextMessage(domain.RoleUser, greetingRequest)}
	}
	for i, message := range r.Messages {
		if err := checkCalls(r.Messages, i); err != nil {
			return err
		}
		// A caller sends generated images back by id, which can only be within its own account's prefix.
		if outcome := message.Outcome; outcome != nil {
			outcome.Images = slices.DeleteFunc(outcome.Images, func(image domain.Image) bool { return !imageIDPattern.MatchString(image.ID) })
			for j := range outcome.Images {
				outcome.Images[j].Source, outcome.Images[j].Key = sourceGenerated, imageKey(r.prefix(), outcome.Images[j].ID)
			}
		}
	}
	switch last := r.question(); {
	case last.Role != domain.RoleUser && last.Role != domain.RoleTool:
		return domain.Invalidf("messages[%d].role must be user or tool, as it is the last message", len(r.Messages)-1)
	case last.Role == domain.RoleUser && last.IsEmpty():
		return domain.Invalidf("messages[%d].content is required, unless files are attached", len(r.Messages)-1)
	}
	return nil
}

// checkCalls requires that the tool messages after one message answer exactly its calls.
func checkCalls(messages []domain.Message, at int) error {
	calls, first := messages[at].Calls(), at+1
	if messages[at].Role == domain.RoleTool {
		if at > 0 {
			return nil
		}
		first = 0
	}
	if len(calls) > maxOpenCalls {
		return domain.Invalidf("messages[%d].tool_calls has %d entries; the most is %d", at, len(calls), maxOpenCalls)
	}
	for i, call := range calls {
		if !IsToolName(call.Name) || slices.ContainsFunc(calls[:i], func(other domain.ToolCall) bool { return other.ID == call.ID }) {
			return domain.Invalidf("messages[%d].tool_calls[%d] needs an id of its own and a tool's name", at, i)
		}
	}
	results := leadingResults(messages[first:])
	switch paired, stray := domain.PairResults(calls, results); {
	case stray >= 0:
		return domain.Invalidf("messages[%d].tool_call_id '%s' answers no open call of the assistant message before it",
			min(first+stray, len(messages)-1), domain.Clip(results[stray].CallID, domain.MaxNameLength))
	case slices.Contains(paired, nil):
		return domain.Invalidf("messages[%d].tool_calls has the call '%s', which no tool message answers", at, calls[slices.Index(paired, nil)].ID)
	}
	return nil
}

// savePause keeps what the caller cannot send back of a tool loop: the server's
// steps and the provider's state. The loop can go on without, so it may fail.
func (r *run) savePause(ctx context.Context, answer domain.Message) {
	hasState := func(part domain.Part) bool { return part.State != nil }
	if pause := answer.Pause; pause != nil && (len(pause.Steps) > 1 || slices.ContainsFunc(pause.Steps[0].Parts, hasState)) {
		endUsers := append(attachment.EndUsersOf(r.Messages), r.endUser())
		_ = r.engine.parts.Store.SavePause(ctx, r.Caller.Account.ID, r.pauseName(answer), domain.Pause{Steps: pause.Steps, Citations: pause.Citations}, endUsers...)
	}
}

// loadPauses finds again what savePause kept of the tool loop in progress.
func (r *run) loadPauses(ctx context.Context) {
	var paused []*domain.Message
	var names []string
	for i := lastQuestion(r.Messages) + 1; i < len(r.Messages); i++ {
		if message := &r.Messages[i]; len(message.Calls()) > 0 {
			paused, names = append(paused, message), append(names, r.pauseName(*message))
		}
	}
	if len(names) == 0 {
		return
	}
	pauses, _ := r.engine.parts.Store.Pauses(ctx, r.Caller.Account.ID, names)
	for i, pause := range pauses {
		paused[i].Pause = pause
	}
}

// pauseName tells one paused answer from another, even where a provider reuses call ids.
func (r *run) pauseName(answer domain.Message) string {
	name := []string{store.GenerationSuffix(r.endUser().Generation) + r.Spark.ID + r.EndUserID}
	if asked := lastQuestion(r.Messages); asked >= 0 {
		name = append(name, r.Messages[asked].Text())
	}
	for _, call := range answer.Calls() {
		// A client may space and order the arguments in its own way.
		arguments := jsontext.Value(slices.Clone(call.Arguments))
		_ = arguments.Canonicalize()
		name = append(name, call.ID, call.Name, string(arguments))
	}
	return strings.Join(name, "\x00")
}
