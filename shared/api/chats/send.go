package chats

import (
	"context"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/conversation"
	"parley/shared/domain"
	"parley/shared/generate"
)

// Send is a new message, or the results of the last answer's tool calls.
type Send struct {
	Content         answer.Content         `json:"content,omitzero" doc:"May be empty when files are attached."`
	Metadata        answer.MessageMetadata `json:"metadata,omitzero"`
	ToolResults     []ToolResult           `json:"tool_results,omitzero" doc:"In place of content. Inherits that turn's tools, model, format, filter and sampling options."`
	ParentMessageID string                 `json:"parentMessageId,omitzero" doc:"An earlier assistant message, or \"root\", to branch from."`
	answer.ModelChoice
	answer.Options
}

// ToolResult answers a tool call.
type ToolResult struct {
	ToolCallID string         `json:"tool_call_id"`
	Content    answer.Content `json:"content"`
}

func (s Send) message() (domain.Message, error) {
	message, err := answer.UserMessage(s.Content, s.Metadata)
	switch {
	case err != nil:
		return message, err
	case len(s.ToolResults) == 0 && message.IsEmpty():
		return message, domain.Invalidf("content is required, unless files or tool_results are sent")
	case len(s.ToolResults) == 0:
		return message, nil
	case !message.IsEmpty():
		return message, domain.Invalidf("tool_results cannot be sent together with content or files")
	}
	for i, result := range s.ToolResults {
		if len(result.Content.Files) > 0 {
			return message, domain.Invalidf("tool_results[%d].content must be text", i)
		}
	}
	return domain.ResultsMessage(api.Each(s.ToolResults, func(result ToolResult) domain.ToolResult {
		return domain.ToolResult{CallID: result.ToolCallID, Content: result.Content.Text}
	})), nil
}

// chatRequest returns the call's chat, and what every request in it starts
// from, if the caller may still talk to its spark.
func chatRequest(call *api.Call) (conversation.Snapshot, generate.Request, error) {
	chat, err := call.Conversation(domain.KindChat)
	if err != nil {
		return chat, generate.Request{}, err
	}
	spark, err := call.Spark()
	return chat, generate.Request{Caller: call.Caller, Spark: spark, Instructions: chat.Instructions}, err
}

// turnAfter is the turn that follows a parentMessageId, or the chat's newest message if that is empty.
func turnAfter(chat conversation.Snapshot, parentID string) conversation.Turn {
	turn := conversation.Turn{Conversation: chat, ForkField: "parentMessageId", ResultsField: "tool_results", CallIDField: "tool_call_id"}
	if parentID == "root" {
		turn.Fork = new(int64)
	} else if parentID != "" {
		turn.Fork = new(answer.SeqOf(chat.ID, parentID))
	}
	return turn
}

func (h handlers) send(ctx context.Context, call *api.Call, body Send) (answer.Reply, error) {
	chat, request, err := chatRequest(call)
	if err != nil {
		return answer.Reply{}, err
	}
	if err := body.CheckPaired(); err != nil {
		return answer.Reply{}, err
	}
	if request.Options, err = body.Domain(body.ModelChoice); err != nil {
		return answer.Reply{}, err
	}
	message, err := body.message()
	if err != nil {
		return answer.Reply{}, err
	}
	request.Messages, request.Stream = []domain.Message{message}, body.Stream
	turn := turnAfter(chat, body.ParentMessageID)
	turn.Idempotency = answer.Idempotency(call)
	return h.responder(call, chat.ID, body.Stream).Respond(ctx, h.conversations.Send(ctx, turn, request))
}
