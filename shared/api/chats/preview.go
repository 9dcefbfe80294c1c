package chats

import (
	"context"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/domain"
)

// Context is what a send would give the model.
type Context struct {
	Summary         *string         `json:"summary"`
	SummaryThrough  *string         `json:"summaryThrough" doc:"The id of the last message that the summary covers."`
	Memories        []Memory        `json:"memories" doc:"What the spark remembers of the end user, oldest first."`
	Recalled        []StoredMessage `json:"recalled" doc:"Older messages that bear on the message, oldest first."`
	Recent          []StoredMessage `json:"recent" doc:"The messages after the summary, oldest first."`
	Knowledge       []api.Citation  `json:"knowledge" doc:"Empty unless you own the spark and your key has the full scope."`
	EstimatedTokens int             `json:"estimatedTokens"`
	Pending         bool            `json:"pending" doc:"A fold of older messages into the summary is due."`
}

// Draft is a message that may be sent.
type Draft struct {
	Content         answer.Content         `json:"content,omitzero"`
	Metadata        answer.MessageMetadata `json:"metadata,omitzero"`
	ParentMessageID string                 `json:"parentMessageId,omitzero" doc:"An earlier assistant message, or \"root\", to branch from."`
}

func (h handlers) preview(ctx context.Context, call *api.Call, _ api.Nothing) (api.Data[Context], error) {
	return h.previewDraft(ctx, call, Draft{Content: answer.Content{Text: call.Query("q")}})
}

func (h handlers) previewDraft(ctx context.Context, call *api.Call, draft Draft) (api.Data[Context], error) {
	chat, request, err := chatRequest(call)
	if err != nil {
		return api.Data[Context]{}, err
	}
	message, err := answer.UserMessage(draft.Content, draft.Metadata)
	if err != nil {
		return api.Data[Context]{}, err
	}
	request.Messages = []domain.Message{message}
	preview, err := h.conversations.Preview(ctx, turnAfter(chat, draft.ParentMessageID), request)
	if err != nil {
		return api.Data[Context]{}, err
	}
	shown := Context{
		Summary: api.OrNull(preview.Checkpoint.Summary), SummaryThrough: api.OrNull(answer.MessageID(chat.ID, preview.Checkpoint.Through)),
		EstimatedTokens: preview.Tokens(), Pending: preview.IsPending, Memories: api.Each(preview.Memories, wireMemory),
	}
	if mayReadKnowledge(call) {
		shown.Knowledge = api.Each(preview.Passages, api.CitationOf)
	}
	if shown.Recalled, err = h.wireRecalled(ctx, chat.ID, preview.Recalled); err == nil {
		shown.Recent, err = h.wireMessages(ctx, chat.ID, preview.Recent)
	}
	return api.Data[Context]{Data: shown}, err
}
