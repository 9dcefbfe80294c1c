package chats

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/conversation"
	"parley/shared/domain"
)

func messageIDs(chatID string, seqs []int64) []string {
	return api.Each(seqs, func(seq int64) string { return answer.MessageID(chatID, seq) })
}

// StoredMessage is a message of a chat.
type StoredMessage struct {
	ID           string            `json:"id"`
	ChatID       string            `json:"chatId,omitzero" doc:"On a recalled message: the chat that it is from."`
	ParentID     *string           `json:"parentId"`
	SiblingIDs   []string          `json:"siblingIds,omitzero" doc:"In the history: the other messages with this parent, oldest first."`
	Role         domain.Role       `json:"role" enum:"user,assistant,tool"`
	Content      string            `json:"content"`
	CreatedAt    api.Time          `json:"createdAt"`
	Deleted      bool              `json:"deleted,omitzero" doc:"The message is blank, and keeps its place."`
	Forgotten    bool              `json:"forgotten,omitzero" doc:"The message is kept out of prompts."`
	Author       string            `json:"author,omitzero"`
	ToolCalls    []answer.ToolCall `json:"tool_calls,omitempty"`
	ToolResults  []StoredResult    `json:"tool_results,omitempty" doc:"On a tool message, whose content joins them."`
	Metadata     StoredMetadata    `json:"metadata,omitempty"`
	Model        string            `json:"model,omitzero"`
	Provider     string            `json:"provider,omitzero"`
	FinishReason domain.Finish     `json:"finishReason,omitzero" enum:"stop,tool_calls,length,content_filter,cancelled"`
	Usage        answer.Usage      `json:"usage,omitzero"`
	Feedback     *Rating           `json:"feedback,omitzero"`
}

// StoredResult is the result of a tool call.
type StoredResult struct {
	ToolCallID string `json:"tool_call_id"`
	Content    string `json:"content"`
}

// StoredMetadata is an answer's metadata, or a question's files.
type StoredMetadata struct {
	answer.Metadata
	AttachedFiles []StoredFile `json:"attachedFiles,omitempty"`
}

// StoredFile is a file that a message was sent with.
type StoredFile struct {
	Name   string                  `json:"name"`
	Type   string                  `json:"type,omitzero"`
	URL    string                  `json:"url,omitzero" doc:"A fresh signed link to the chat's own copy."`
	Status domain.AttachmentStatus `json:"status" enum:"ok,failed,timeout"`
	Error  string                  `json:"error,omitzero"`
}

func (h handlers) wireMessage(ctx context.Context, chatID string, message domain.Message) (StoredMessage, error) {
	chatID = cmp.Or(message.Chat.ID, chatID)
	wire := StoredMessage{
		ID: answer.MessageID(chatID, message.Seq), ParentID: api.OrNull(answer.MessageID(chatID, message.Parent)), Role: message.Role,
		Content: message.Said(), CreatedAt: api.Time(message.CreatedAt), Author: message.Author, ToolCalls: answer.ToolCalls(message),
		Deleted: message.IsDeleted, Forgotten: message.IsForgotten,
		ToolResults: api.Each(message.Results(), func(result domain.ToolResult) StoredResult { return StoredResult{result.CallID, result.Content} }),
	}
	if outcome := message.Outcome; outcome != nil {
		wire.Model, wire.Provider, wire.Usage = outcome.Model.Name, outcome.Model.Provider, answer.Usage(outcome.Usage)
		wire.FinishReason = outcome.Finish
	}
	for _, file := range message.Attachments {
		link, err := h.files.Link(ctx, file)
		if err != nil {
			return wire, err
		}
		wire.Metadata.AttachedFiles = append(wire.Metadata.AttachedFiles, StoredFile{file.Name, file.MediaType, link, file.Status, file.Error})
	}
	var err error
	wire.Metadata.Metadata, err = answer.MetadataOf(ctx, h.files, message.Outcome)
	return wire, err
}

func (h handlers) wireMessages(ctx context.Context, chatID string, messages []domain.Message) ([]StoredMessage, error) {
	wire := make([]StoredMessage, len(messages))
	for i, message := range messages {
		var err error
		if wire[i], err = h.wireMessage(ctx, chatID, message); err != nil {
			return nil, err
		}
	}
	return wire, nil
}

// wireRecalled is wireMessages for those that may be from other chats, so each names its own.
func (h handlers) wireRecalled(ctx context.Context, chatID string, messages []domain.Message) ([]StoredMessage, error) {
	wire, err := h.wireMessages(ctx, chatID, messages)
	for i := range wire {
		wire[i].ChatID = cmp.Or(messages[i].Chat.ID, chatID)
	}
	return wire, err
}

func (h handlers) history(ctx context.Context, call *api.Call, _ api.Nothing) (api.List[StoredMessage], error) {
	chat, err := call.Conversation(domain.KindChat)
	if err != nil {
		return api.List[StoredMessage]{}, err
	}
	// Only another branch's page has to wait for the tree.
	var tree conversation.Tree
	var readingTree errgroup.Group
	readingTree.Go(func() (err error) {
		tree, err = h.conversations.Tree(ctx, chat.Conversation)
		return err
	})
	tip := chat.Head
	if id := call.Query("through"); id != "" {
		seq := answer.SeqOf(chat.ID, id)
		if seq < 1 || seq > chat.Head {
			return api.List[StoredMessage]{}, domain.Invalidf("through names no message of this chat")
		}
		if err := readingTree.Wait(); err != nil {
			return api.List[StoredMessage]{}, err
		}
		tip = tree.NewestThrough(seq)
	}
	return api.Paged(call, func(request domain.PageRequest) (domain.Page[StoredMessage], error) {
		page, err := h.conversations.History(ctx, chat.Conversation, tip, request)
		if err := cmp.Or(err, readingTree.Wait()); err != nil {
			return domain.Page[StoredMessage]{}, err
		}
		if len(page.Items) == 0 {
			return domain.Page[StoredMessage]{Next: page.Next}, nil
		}
		ratings, err := h.ratingsOf(ctx, chat.Conversation, page.Items[len(page.Items)-1].Seq, page.Items[0].Seq)
		if err != nil {
			return domain.Page[StoredMessage]{}, err
		}
		messages, err := h.wireMessages(ctx, chat.ID, page.Items)
		for i := range messages {
			messages[i].Feedback = ratings[page.Items[i].Seq]
			messages[i].SiblingIDs = messageIDs(chat.ID, tree.Siblings(page.Items[i]))
		}
		if call.Caller.Token != nil {
			messages = withoutToolExchanges(messages)
		}
		return domain.Page[StoredMessage]{Items: messages, Next: page.Next}, err
	}, func(message StoredMessage) StoredMessage { return message })
}

// withoutToolExchanges keeps only what the end user and the spark said to each other.
func withoutToolExchanges(messages []StoredMessage) []StoredMessage {
	var spoken []StoredMessage
	for _, message := range messages {
		isOnlyCalls := len(message.ToolCalls) > 0 && message.Content == "" && len(message.Metadata.Images) == 0
		if message.Role == domain.RoleUser || message.Role == domain.RoleAssistant && !isOnlyCalls {
			message.ToolCalls, message.ToolResults = nil, nil
			spoken = append(spoken, message)
		}
	}
	return spoken
}

func (h handlers) deleteMessage(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	chat, err := call.Conversation(domain.KindChat)
	if err != nil {
		return none, err
	}
	return none, h.conversations.DeleteMessage(ctx, chat, answer.SeqOf(chat.ID, call.Request.PathValue("messageId")))
}
