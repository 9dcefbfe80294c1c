// Package chats serves the stateful chats of the Minds API, and the tokens,
// limits, export and erasure of the end users who hold them.
package chats

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/account"
	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/attachment"
	"parley/shared/conversation"
	"parley/shared/domain"
	"parley/shared/purge"
)

const defaultName = "API Chat"

type handlers struct {
	accounts      *account.Service
	conversations *conversation.Service
	files         *attachment.Service
	uploads       *attachment.Uploads
	purge         *purge.Service
}

// Routes lists the group's routes.
func Routes(
	accounts *account.Service, conversations *conversation.Service, files *attachment.Service, uploads *attachment.Uploads, deletions *purge.Service,
) []api.Route {
	h := handlers{accounts, conversations, files, uploads, deletions}
	const all, one = "/api/v1/chats", "/api/v1/chats/{chatId}"
	return slices.Concat([]api.Route{
		api.Handle(api.Route{
			Method: http.MethodPost, Path: all, Name: "createChat", Summary: "Create a chat", Audience: api.AnyKey, Status: http.StatusCreated,
			IsLenient: true,
		}, h.create),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: all, Name: "listChats", Summary: "List your chats by last activity", Audience: api.AnyKey,
			Params: api.PageParams(
				api.Param{Name: "sparkId", Description: "Only the chats with this spark."},
				api.Param{Name: "endUserId", Description: "Only this end user's chats."},
				api.Param{Name: "search", Description: "Text in the name, in any case."},
			),
			Subject: sparkInQuery,
		}, h.list),
		api.Handle(api.Route{Method: http.MethodGet, Path: one, Name: "getChat", Summary: "Read a chat", Audience: api.AnyKey}, h.get),
		api.Handle(api.Route{Method: http.MethodPatch, Path: one, Name: "updateChat", Summary: "Change a chat", Audience: api.AnyKey}, h.update),
		api.Handle(api.Route{Method: http.MethodDelete, Path: one, Name: "deleteChat", Summary: "Delete a chat", Audience: api.AnyKey}, h.delete),
		api.Handle(api.Route{
			Method: http.MethodPost, Path: one + "/messages", Name: "sendMessage", Summary: "Send a message and get the answer",
			Audience: api.AnyKey, Params: answer.IdempotencyParams(), Events: answer.EventsDescription, IsLenient: true,
		}, h.send),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: one + "/messages", Name: "listMessages", Summary: "List the current branch, newest first",
			Audience: api.AnyKey, Params: api.PageParams(api.Param{Name: "through", Description: "The newest branch that passes through this message, instead."}),
		}, h.history),
		api.Handle(api.Route{
			Method: http.MethodDelete, Path: one + "/messages/{messageId}", Name: "deleteMessage", Summary: "Blank a message, and all that was made from it",
			Audience: api.AnyKey,
		}, h.deleteMessage),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: one + "/messages/{messageId}/trace", Name: "getTrace", Summary: "See why an answer came out as it did", Audience: api.AnyKey,
			Params: []api.Param{{Name: "include", Description: "messages, to add the text of those that the trace names."}},
		}, h.trace),
		api.Handle(api.Route{
			Method: http.MethodPost, Path: one + "/import", Name: "importMessages", Summary: "Append messages without an answer",
			Audience: api.AnyKey, Params: answer.IdempotencyParams(),
		}, h.importMessages),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: one + "/context", Name: "previewContext", Summary: "See what a send would give the model",
			Audience: api.AnyKey, Params: []api.Param{{Name: "q", MayBeEmpty: true, Description: "The message that would be sent."}},
		}, h.preview),
		api.Handle(api.Route{
			Method: http.MethodPost, Path: one + "/context", Name: "previewDraft", Summary: "See what a whole draft, with its files, would give the model",
			Audience: api.AnyKey,
		}, h.previewDraft),
	}, h.runningRoutes(one), h.feedbackRoutes(one), h.endUserRoutes(), h.memoryRoutes())
}

// Chat is a stored conversation with a spark.
type Chat struct {
	ID           string            `json:"id"`
	Name         string            `json:"name"`
	Description  *string           `json:"description"`
	CreatedAt    api.Time          `json:"createdAt"`
	UpdatedAt    api.Time          `json:"updatedAt"`
	Sparks       []ChatSpark       `json:"sparks" doc:"The chat's one spark; empty once that is deleted."`
	EndUserID    *string           `json:"endUserId"`
	Instructions *string           `json:"instructions"`
	Metadata     jsontext.Value    `json:"metadata"`
	Filter       map[string]string `json:"filter,omitempty"`
	MessageCount int64             `json:"messageCount" doc:"On all branches."`
	ExpiresIn    *int64            `json:"expiresIn"`
	ExpiresAt    *api.Time         `json:"expiresAt" doc:"By expiresIn or the account's retentionDays, unless the chat is used before then."`
}

// ChatSpark is who a chat is with.
type ChatSpark struct {
	ID         string  `json:"id"`
	Name       string  `json:"name"`
	Discipline *string `json:"discipline"`
}

func wireChat(caller domain.Caller, chat conversation.Chat) Chat {
	wire := Chat{
		ID: chat.ID, Name: chat.Name, Description: api.OrNull(chat.Description),
		CreatedAt: api.Time(chat.CreatedAt), UpdatedAt: api.Time(chat.UpdatedAt), MessageCount: chat.Head,
		EndUserID: api.OrNull(chat.EndUserID), ExpiresIn: api.OrNull(chat.ExpiresIn), ExpiresAt: api.OrNull(api.Time(chat.ExpiresAt(caller.Account))),
	}
	if caller.Token == nil {
		wire.Instructions, wire.Metadata, wire.Filter = api.OrNull(chat.Instructions), chat.Metadata, chat.Filter
	}
	if spark := chat.Spark; spark != nil {
		wire.Sparks = []ChatSpark{{ID: spark.ID, Name: spark.Name, Discipline: api.OrNull(spark.Discipline)}}
	}
	return wire
}

// ChatFields are the fields that can be changed.
type ChatFields struct {
	Name         api.Optional[string]            `json:"name,omitzero" doc:"\"API Chat\" by default."`
	Description  api.Optional[string]            `json:"description,omitzero"`
	Instructions api.Optional[string]            `json:"instructions,omitzero" doc:"Given to the model after the persona, on every turn."`
	Metadata     api.Optional[jsontext.Value]    `json:"metadata,omitzero" doc:"Any JSON of yours; never given to the model."`
	Filter       api.Optional[map[string]string] `json:"filter,omitzero" doc:"Pairs that a knowledge item's metadata must all have, on every turn."`
	ExpiresIn    api.Limit                       `json:"expiresIn,omitzero" doc:"Deletes the chat this many seconds after its last activity; null for never."`
}

func (f ChatFields) check() error {
	const secondsADay = 24 * 60 * 60
	return api.CheckRange("expiresIn", f.ExpiresIn.Value, domain.MaxLifetimeDays*secondsADay)
}

func (f ChatFields) apply(chat *domain.Conversation) {
	f.Name.Apply(&chat.Name)
	f.Description.Apply(&chat.Description)
	f.Instructions.Apply(&chat.Instructions)
	f.Filter.Apply(&chat.Filter)
	api.ApplyLimit(f.ExpiresIn, &chat.ExpiresIn)
	if f.Metadata.IsSet {
		chat.Metadata = answer.Compact(f.Metadata.Value.Clone())
	}
	if strings.TrimSpace(chat.Name) == "" {
		chat.Name = defaultName
	}
}

// NewChat asks for a chat.
type NewChat struct {
	SparkID   string        `json:"sparkId" doc:"A spark's id, or the slug of one of yours."`
	EndUserID api.EndUserID `json:"endUserId,omitzero" doc:"Your own id for the person, by which to list, export and erase."`
	ChatFields
}

// Subject names the spark.
func (r *NewChat) Subject() domain.Subject { return domain.Subject{SparkRef: r.SparkID} }

func (h handlers) create(ctx context.Context, call *api.Call, request NewChat) (api.Data[Chat], error) {
	spark, err := call.Spark()
	if err = cmp.Or(err, request.check()); err != nil {
		return api.Data[Chat]{}, err
	}
	draft := domain.Conversation{Kind: domain.KindChat, SparkID: spark.ID, EndUserID: cmp.Or(call.Caller.EndUser.ID, string(request.EndUserID))}
	request.apply(&draft)
	chat, err := h.conversations.Create(ctx, call.Caller, draft)
	return api.Data[Chat]{Data: wireChat(call.Caller, conversation.Chat{Conversation: chat, Spark: &spark.Spark})}, err
}

func sparkInQuery(r *http.Request) domain.Subject {
	return domain.Subject{SparkRef: r.URL.Query().Get("sparkId")}
}

// sparkFilter is the id of the sparkInQuery, if there is one.
func sparkFilter(call *api.Call) (string, error) {
	// An id is taken as it is, so that chats with a spark that is gone can be found.
	if ref := strings.ToLower(call.Query("sparkId")); ref == "" || domain.IsUUID(ref) {
		return ref, nil
	}
	spark, err := call.Spark()
	return spark.ID, err
}

func (h handlers) list(ctx context.Context, call *api.Call, _ api.Nothing) (api.List[Chat], error) {
	sparkID, err := sparkFilter(call)
	if err != nil {
		return api.List[Chat]{}, err
	}
	filter := domain.ChatFilter{SparkID: sparkID, EndUserID: call.Query("endUserId")}
	if token := call.Caller.Token; token != nil {
		filter.EndUserID, filter.AnyOfSparks = token.EndUserID, token.SparkIDs
	}
	return api.Paged(call, func(page domain.PageRequest) (domain.Page[conversation.Chat], error) {
		return h.conversations.Chats(ctx, call.Caller, filter, call.Query("search"), page)
	}, func(chat conversation.Chat) Chat { return wireChat(call.Caller, chat) })
}

func (h handlers) get(ctx context.Context, call *api.Call, _ api.Nothing) (api.Data[Chat], error) {
	chat, err := call.Conversation(domain.KindChat)
	if err != nil {
		return api.Data[Chat]{}, err
	}
	return h.show(ctx, call.Caller, chat.Conversation)
}

// ChatChange changes a chat.
type ChatChange struct {
	EndUserID api.Optional[api.EndUserID] `json:"endUserId,omitzero" doc:"Moves the chat to this end user, as when a visitor logs in."`
	ChatFields
}

func (c ChatChange) apply(chat *domain.Conversation) {
	c.EndUserID.Apply((*api.EndUserID)(&chat.EndUserID))
	c.ChatFields.apply(chat)
}

func (h handlers) update(ctx context.Context, call *api.Call, fields ChatChange) (api.Data[Chat], error) {
	chat, err := call.Conversation(domain.KindChat)
	if err == nil && fields.EndUserID.IsSet && fields.EndUserID.Value == "" && chat.EndUserID != "" {
		err = domain.Invalidf("endUserId cannot be removed, since no erasure would then reach the chat")
	}
	if err = cmp.Or(err, fields.check()); err != nil {
		return api.Data[Chat]{}, err
	}
	changed, err := h.conversations.Update(ctx, chat, fields.apply)
	if err != nil {
		return api.Data[Chat]{}, err
	}
	return h.show(ctx, call.Caller, changed)
}

func (h handlers) show(ctx context.Context, caller domain.Caller, chat domain.Conversation) (api.Data[Chat], error) {
	chats, err := h.conversations.WithSparks(ctx, chat)
	return api.Data[Chat]{Data: wireChat(caller, chats[0])}, err
}

func (h handlers) delete(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	return none, h.purge.DeleteConversation(ctx, call.Pass, domain.KindChat)
}
