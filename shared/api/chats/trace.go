package chats

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/domain"
)

// Trace says why an answer came out as it did.
type Trace struct {
	PersonaDigest string          `json:"personaDigest" doc:"Changes whenever the spark's name, discipline, description or prompt does."`
	Summary       *string         `json:"summary" doc:"The id of the last message that the model's summary covered."`
	Recalled      []string        `json:"recalled" doc:"The ids of the older messages that the model was given."`
	Memories      []string        `json:"memories" doc:"The ids of the memories that the model was given."`
	Knowledge     []api.Citation  `json:"knowledge" doc:"All the passages that the model was given. Empty unless you own the spark and your key has the full scope."`
	Steps         []TraceStep     `json:"steps"`
	Messages      []StoredMessage `json:"messages,omitzero" doc:"With include=messages: the first 4,000 bytes of each message that recalled and summary name, unless it is now deleted or forgotten. One that is cut ends in […]."`
}

// TraceStep is an attempt of a model, or a tool that the server ran.
type TraceStep struct {
	Type         string         `json:"type" enum:"model,tool"`
	Outcome      string         `json:"outcome" doc:"ok; or else cancelled or the error's code for a model, and failed for a tool."`
	Milliseconds int64          `json:"milliseconds"`
	Model        string         `json:"model,omitzero"`
	Provider     string         `json:"provider,omitzero"`
	Usage        *answer.Usage  `json:"usage,omitzero"`
	Name         string         `json:"name,omitzero" doc:"The tool's."`
	Arguments    jsontext.Value `json:"arguments,omitzero" doc:"Shown as knowledge is."`
	Result       string         `json:"result,omitzero" doc:"Shown as knowledge is."`
}

// mayReadKnowledge reports whether the caller may see what the request's spark gives a model.
func mayReadKnowledge(call *api.Call) bool {
	_, err := call.OwnSpark()
	return err == nil && call.Caller.Key.Scope == domain.ScopeFull
}

func (h handlers) trace(ctx context.Context, call *api.Call, _ api.Nothing) (api.Data[Trace], error) {
	chat, err := call.Conversation(domain.KindChat)
	if err != nil {
		return api.Data[Trace]{}, err
	}
	include := call.Query("include")
	if include != "" && include != "messages" {
		return api.Data[Trace]{}, domain.Invalidf(`include must be "messages"`)
	}
	trace, err := h.conversations.Trace(ctx, chat.Conversation, answer.SeqOf(chat.ID, call.Request.PathValue("messageId")))
	reply := api.Data[Trace]{Data: wireTrace(chat.ID, trace, mayReadKnowledge(call))}
	if err != nil || include == "" {
		return reply, err
	}
	messages, err := h.conversations.TracedMessages(ctx, chat.Conversation, trace)
	if err == nil {
		reply.Data.Messages, err = h.wireRecalled(ctx, chat.ID, messages)
	}
	return reply, err
}

func wireTrace(chatID string, trace domain.Trace, withKnowledge bool) Trace {
	wire := Trace{
		PersonaDigest: trace.PersonaDigest, Summary: api.OrNull(answer.MessageID(chatID, trace.SummaryThrough)), Recalled: messageIDs(chatID, trace.Recalled),
		Steps: api.Each(trace.Steps, func(step domain.TraceStep) TraceStep { return wireStep(step, withKnowledge) }),
	}
	wire.Memories = trace.Memories
	for _, message := range trace.RecalledElsewhere {
		wire.Recalled = append(wire.Recalled, answer.MessageID(message.ChatID, message.Seq))
	}
	if withKnowledge {
		wire.Knowledge = api.Each(trace.Passages, api.CitationOf)
	}
	return wire
}

func wireStep(step domain.TraceStep, withResult bool) TraceStep {
	wire := TraceStep{Type: "model", Outcome: cmp.Or(string(step.Failure), "ok"), Milliseconds: step.Duration.Milliseconds()}
	if step.Call == nil {
		wire.Model, wire.Provider, wire.Usage = step.Model.Name, step.Model.Provider, new(answer.Usage(step.Usage))
		return wire
	}
	wire.Type, wire.Name = "tool", step.Call.Name
	if step.Result.IsError {
		wire.Outcome = "failed"
	}
	if withResult {
		wire.Result = step.Result.Content
		// A model may write anything, and the tool has then said so.
		if arguments := jsontext.Value(step.Call.Arguments); arguments.IsValid() {
			wire.Arguments = arguments
		}
	}
	return wire
}
