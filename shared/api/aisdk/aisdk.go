// Package aisdk serves the AI SDK's UI message stream over stored chats.
//
// The client sends its whole history, of which only the last message is taken.
// The ids of the others say where in the stored chat that message goes.
//
// To the client, stop and a reload are the same thing: it drops the connection.
// So that never ends a turn. The stop route does, and so does the next message.
package aisdk

import (
	"cmp"
	"context"
	"net/http"

	"parley/shared/api"
	"parley/shared/attachment"
	"parley/shared/conversation"
	"parley/shared/domain"
	"parley/shared/generate"
)

type handlers struct {
	conversations *conversation.Service
	files         *attachment.Service
}

// Routes lists the group's routes.
func Routes(conversations *conversation.Service, files *attachment.Service) []api.Route {
	h := handlers{conversations, files}
	const all, one = "/api/v1/ai-sdk/{sparkId}", "/api/v1/ai-sdk/{sparkId}/{id}"
	endUser := api.Param{Name: "endUserId", Description: "Whose chat the id names. A token's own, by default."}
	route := func(method, path, name, summary, events string, params ...api.Param) api.Route {
		return api.Route{
			Method: method, Path: path, Name: name, Summary: summary, Events: events,
			Audience: api.AnyKey, IsLenient: true, Params: append(params, endUser), Subject: subjectOf,
		}
	}
	send := route(http.MethodPost, all, "sendUIMessage", "Answer the AI SDK's useChat", "Always: a UI message stream.")
	send.Status = http.StatusOK
	return []api.Route{
		api.Handle(send, h.send),
		api.Handle(route(http.MethodGet, one+"/stream", "resumeUIStream", "Follow the running turn; 204 if there is none",
			"While a turn runs: its UI message stream, from the start."), h.resume),
		api.Handle(route(http.MethodPost, one+"/stop", "stopUIStream", "Stop the running turn, if there is one", ""), h.stop),
		api.Handle(route(http.MethodGet, one+"/messages", "listUIMessages", "List the current branch as UI messages, newest first", "", api.PageParams()...), h.history),
	}
}

func subjectOf(r *http.Request) domain.Subject {
	return domain.Subject{SparkRef: r.PathValue("sparkId"), Alias: r.PathValue("id"), EndUserID: r.URL.Query().Get("endUserId")}
}

// chatOf returns the chat that the client's id names, which is zero if it has not begun.
func chatOf(call *api.Call) (conversation.Snapshot, domain.SparkView, error) {
	spark, err := call.Spark()
	chat, _ := call.Conversation(domain.KindChat)
	return chat, spark, cmp.Or(err, api.EndUserID(call.Query("endUserId")).CheckGiven("endUserId"))
}

func (h handlers) resume(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	chat, _, err := chatOf(call)
	if err != nil || !h.conversations.IsRunning(chat) {
		return none, err
	}
	run := h.conversations.Follow(call.UntilClientLeaves(ctx), chat)
	return none, h.respond(ctx, call, &stream{chatID: chat.ID, opensAtOnce: true}, run)
}

// UIStop names the answer to stop.
type UIStop struct {
	MessageID string `json:"messageId,omitzero" doc:"If this answer has ended already, no later one is stopped."`
}

func (h handlers) stop(ctx context.Context, call *api.Call, body UIStop) (api.Nothing, error) {
	chat, _, err := chatOf(call)
	if err != nil || !h.conversations.IsRunning(chat) {
		return api.Nothing{}, err
	}
	if seq := storedSeq(chat.Conversation, body.MessageID); seq != 0 {
		// The page's last message may be a question, or an answer that goes on after its tools.
		named, err := h.conversations.Message(ctx, chat.Conversation, seq)
		if err != nil || named.Role == domain.RoleAssistant && len(named.Calls()) == 0 {
			return api.Nothing{}, err
		}
	}
	return api.Nothing{}, h.cancel(ctx, chat)
}

// cancel returns once the turn that a chat was running, if any, has ended.
func (h handlers) cancel(ctx context.Context, chat conversation.Snapshot) error {
	_, err := generate.Collect(h.conversations.Cancel(ctx, chat), nil)
	if domain.HasCode(err, domain.CodeConflict) {
		return nil
	}
	return err
}

func (h handlers) history(ctx context.Context, call *api.Call, _ api.Nothing) (api.List[UIMessage], error) {
	chat, _, err := chatOf(call)
	if err != nil {
		return api.List[UIMessage]{}, err
	}
	return api.Paged(call, func(request domain.PageRequest) (domain.Page[UIMessage], error) {
		stored, readErr := h.conversations.History(ctx, chat.Conversation, chat.Head, request)
		messages, err := h.uiMessages(ctx, chat.ID, stored.Items)
		return domain.Page[UIMessage]{Items: messages, Next: stored.Next}, cmp.Or(readErr, err)
	}, func(message UIMessage) UIMessage { return message })
}
