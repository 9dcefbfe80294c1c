// Package responses serves OpenAI's Responses and Conversations APIs over stored
// chats. A conversation is a chat, a response is an answer in one, and the
// previous response is its parent.
package responses

import (
	"context"
	"net/http"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/attachment"
	"parley/shared/conversation"
	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/purge"
)

type handlers struct {
	conversations *conversation.Service
	engine        *generate.Engine
	files         *attachment.Service
	purge         *purge.Service
}

// Routes lists the group's routes.
func Routes(conversations *conversation.Service, engine *generate.Engine, files *attachment.Service, deletions *purge.Service) []api.Route {
	h := handlers{conversations, engine, files, deletions}
	const all, one = "/api/v1/openai/responses", "/api/v1/openai/responses/{responseId}"
	return append([]api.Route{
		api.Handle(api.Route{
			Method: http.MethodPost, Path: all, Name: "createResponse", Summary: "Answer in the shapes of OpenAI's Responses API", Audience: api.AnyKey,
			Events: "With stream: OpenAI's events, from response.created to response.completed, response.incomplete or error.",
		}, h.create),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: one, Name: "getResponse", Summary: "Read a response", Audience: api.AnyKey, Subject: responseInPath,
			Params: []api.Param{{Name: "stream", Description: "Only false."}},
		}, h.get),
		api.Handle(api.Route{
			Method: http.MethodDelete, Path: one, Name: "deleteResponse", Summary: "Blank a response and its input", Audience: api.AnyKey, Subject: responseInPath,
		}, h.delete),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: one + "/input_items", Name: "listInputItems", Summary: "List what came before a response",
			Audience: api.AnyKey, Subject: responseInPath, Params: itemParams(),
		}, h.listInput),
	}, h.conversationRoutes()...)
}

func responseInPath(r *http.Request) domain.Subject {
	return domain.Subject{ConversationID: parseResponseID(r.PathValue("responseId")).chatID}
}

// find reads the answer that the path names.
func (h handlers) find(ctx context.Context, call *api.Call) (conversation.Snapshot, domain.Message, error) {
	at := parseResponseID(call.Request.PathValue("responseId"))
	var message domain.Message
	chat, err := call.Conversation(domain.KindChat)
	if err == nil {
		message, err = h.conversations.Message(ctx, chat.Conversation, at.seq)
	}
	if domain.HasCode(err, domain.CodeNotFound) || err == nil && (message.Outcome == nil || !at.holds(message.RequestID, message.IsDeleted)) {
		err = domain.NotFound("Response")
	}
	return chat, message, err
}

// firstOfTurn is the first of the messages that were stored with an answer, which may be the answer itself.
func (h handlers) firstOfTurn(ctx context.Context, chat domain.Conversation, reply domain.Message) (domain.Message, error) {
	first := reply
	for message, err := range h.conversations.Backwards(ctx, chat, reply.Seq-1) {
		if err != nil || message.RequestID != reply.RequestID {
			return first, err
		}
		first = message
	}
	return first, nil
}

func (h handlers) get(ctx context.Context, call *api.Call, _ api.Nothing) (Response, error) {
	if call.Query("stream") == "true" {
		return Response{}, domain.Invalidf("stream is not supported here, since background mode is not")
	}
	chat, message, err := h.find(ctx, call)
	if err != nil {
		return Response{}, err
	}
	first, err := h.firstOfTurn(ctx, chat.Conversation, message)
	if err != nil {
		return Response{}, err
	}
	request := ResponseRequest{Model: chat.SparkID}
	if first.Parent != 0 {
		parent, err := h.conversations.Message(ctx, chat.Conversation, first.Parent)
		if err != nil {
			return Response{}, err
		}
		if parent.Outcome != nil {
			request.PreviousResponseID = positionOf(chat.ID, parent).responseID()
		}
	}
	response := request.response(domain.ToolChoice{})
	response.CreatedAt = first.CreatedAt.Unix()
	response.finish(positionOf(chat.ID, message), message)
	response.ParleyMetadata, err = answer.MetadataOf(ctx, h.files, message.Outcome)
	return response, err
}

// Deleted confirms a deletion.
type Deleted struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Deleted bool   `json:"deleted"`
}

func (h handlers) delete(ctx context.Context, call *api.Call, _ api.Nothing) (Deleted, error) {
	chat, reply, err := h.find(ctx, call)
	if err != nil {
		return Deleted{}, err
	}
	first, err := h.firstOfTurn(ctx, chat.Conversation, reply)
	if err == nil {
		err = h.conversations.DeleteMessages(ctx, chat, first.Seq, reply.Seq)
	}
	return Deleted{ID: call.Request.PathValue("responseId"), Object: "response.deleted", Deleted: true}, err
}

func (h handlers) listInput(ctx context.Context, call *api.Call, _ api.Nothing) (ItemList, error) {
	chat, message, err := h.find(ctx, call)
	if err != nil {
		return ItemList{}, err
	}
	return h.listBranch(ctx, call, chat.Conversation, message.Parent)
}
