package responses

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/conversation"
	"parley/shared/domain"
)

func (h handlers) conversationRoutes() []api.Route {
	const all, one = "/api/v1/openai/conversations", "/api/v1/openai/conversations/{conversationId}"
	route := func(method, path, name, summary string, params ...api.Param) api.Route {
		return api.Route{Method: method, Path: path, Name: name, Summary: summary, Audience: api.AnyKey, Params: params, Subject: conversationInPath}
	}
	return []api.Route{
		api.Handle(route(http.MethodPost, all, "createConversation", "Create a chat as an OpenAI conversation"), h.createConversation),
		api.Handle(route(http.MethodGet, one, "getConversation", "Read a conversation"), getConversation),
		api.Handle(route(http.MethodPost, one, "updateConversation", "Replace a conversation's metadata"), h.updateConversation),
		api.Handle(route(http.MethodDelete, one, "deleteConversation", "Delete a conversation, with its items"), h.deleteConversation),
		api.Handle(route(http.MethodPost, one+"/items", "createItems", "Append items without an answer"), h.createItems),
		api.Handle(route(http.MethodGet, one+"/items", "listItems", "List the items of the current branch", itemParams()...), h.listItems),
		api.Handle(route(http.MethodGet, one+"/items/{conversationItemId}", "getItem", "Read an item"), h.getItem),
		api.Handle(route(http.MethodDelete, one+"/items/{conversationItemId}", "deleteItem", "Blank the message that an item is of"), h.deleteItem),
	}
}

func conversationInPath(r *http.Request) domain.Subject {
	return domain.Subject{ConversationID: chatIDOf(r.PathValue("conversationId"))}
}

// chatOf is the chat that a call names as a conversation.
func chatOf(call *api.Call) (conversation.Snapshot, error) {
	chat, err := call.Conversation(domain.KindChat)
	if err != nil {
		return chat, domain.NotFound("Conversation")
	}
	return chat, nil
}

// OpenAIConversation is a chat.
type OpenAIConversation struct {
	ID        string         `json:"id" doc:"conv_ and the chat's id without its hyphens."`
	Object    string         `json:"object"`
	CreatedAt int64          `json:"created_at"`
	Metadata  jsontext.Value `json:"metadata"`
}

func wireConversation(chat domain.Conversation) OpenAIConversation {
	wire := OpenAIConversation{ID: conversationID(chat.ID), Object: "conversation", CreatedAt: chat.CreatedAt.Unix(), Metadata: chat.Metadata}
	if wire.Metadata == nil {
		wire.Metadata = jsontext.Value("{}")
	}
	return wire
}

// ConversationChange replaces a conversation's metadata.
type ConversationChange struct {
	Metadata api.Optional[map[string]string] `json:"metadata,omitzero"`
}

func (c ConversationChange) apply(chat *domain.Conversation) {
	if c.Metadata.IsSet {
		// Strings that were decoded always encode.
		chat.Metadata, _ = json.Marshal(c.Metadata.Value, json.Deterministic(true))
	}
}

// NewConversation asks for a conversation. Its first response gives it its spark and its end user.
type NewConversation struct {
	Items []InputItem `json:"items,omitzero" doc:"System and developer messages become the chat's instructions."`
	ConversationChange
}

func (h handlers) createConversation(ctx context.Context, call *api.Call, body NewConversation) (OpenAIConversation, error) {
	first, err := h.readWithoutFiles(ctx, call.Caller, body.Items)
	if err != nil {
		return OpenAIConversation{}, err
	}
	draft := domain.Conversation{Name: chatName, Instructions: answer.Instructions(first.instructions...)}
	body.apply(&draft)
	chat, err := h.conversations.Open(ctx, call.Caller, draft, "")
	if err == nil && len(first.messages) > 0 {
		if _, err = h.conversations.Import(ctx, call.Caller, chat, conversation.Idempotency{}, first.messages); err != nil {
			h.purge.DeleteUnused(ctx, chat)
		}
	}
	return wireConversation(chat.Conversation), err
}

func getConversation(_ context.Context, call *api.Call, _ api.Nothing) (OpenAIConversation, error) {
	chat, err := chatOf(call)
	return wireConversation(chat.Conversation), err
}

func (h handlers) updateConversation(ctx context.Context, call *api.Call, change ConversationChange) (OpenAIConversation, error) {
	chat, err := chatOf(call)
	if err != nil {
		return OpenAIConversation{}, err
	}
	changed, err := h.conversations.Update(ctx, chat, change.apply)
	return wireConversation(changed), err
}

func (h handlers) deleteConversation(ctx context.Context, call *api.Call, _ api.Nothing) (Deleted, error) {
	chat, err := chatOf(call)
	if err != nil {
		return Deleted{}, err
	}
	return Deleted{ID: conversationID(chat.ID), Object: "conversation.deleted", Deleted: true}, h.purge.DeleteConversation(ctx, call.Pass, domain.KindChat)
}
