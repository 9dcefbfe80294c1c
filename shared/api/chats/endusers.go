package chats

import (
	"context"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"parley/shared/api"
	"parley/shared/api/accounts"
	"parley/shared/api/answer"
	"parley/shared/api/uploads"
	"parley/shared/conversation"
	"parley/shared/domain"
)

func (h handlers) endUserRoutes() []api.Route {
	const endUser = "/api/v1/end-users/{endUserId}"
	params := api.EndUserParams()
	return append([]api.Route{
		api.Handle(api.Route{
			Method: http.MethodGet, Path: endUser + "/export", Name: "exportEndUser", Summary: "Export all that is kept of an end user",
			Params: params, Subject: api.EndUserSubject,
		}, h.export),
		api.Handle(api.Route{
			Method: http.MethodDelete, Path: endUser, Name: "eraseEndUser", Summary: "Erase an end user's chats, uploads and memories", Status: http.StatusAccepted,
			Params: params,
		}, h.erase),
		api.Handle(api.Route{Method: http.MethodGet, Path: endUser + "/erasure", Name: "getErasure", Summary: "See whether an erasure is complete", Params: params}, h.erasure),
	}, h.tokenRoutes(endUser)...)
}

// Erasure is the state of an end user's latest erasure.
type Erasure struct {
	Status      string    `json:"status" enum:"pending,done" doc:"The data is hidden at once, and gone when done."`
	RequestedAt api.Time  `json:"requestedAt"`
	CompletedAt *api.Time `json:"completedAt"`
}

func wireErasure(erasure domain.Erasure, err error) (api.Data[Erasure], error) {
	wire := Erasure{Status: "pending", RequestedAt: api.Time(erasure.RequestedAt)}
	if !erasure.CompletedAt.IsZero() {
		wire.Status, wire.CompletedAt = "done", new(api.Time(erasure.CompletedAt))
	}
	return api.Data[Erasure]{Data: wire}, err
}

func (h handlers) erase(ctx context.Context, call *api.Call, _ api.Nothing) (api.Data[Erasure], error) {
	endUserID, err := call.PathEndUser()
	if err != nil {
		return api.Data[Erasure]{}, err
	}
	return wireErasure(h.purge.EraseEndUser(ctx, call.Caller, endUserID))
}

func (h handlers) erasure(ctx context.Context, call *api.Call, _ api.Nothing) (api.Data[Erasure], error) {
	endUserID, err := call.PathEndUser()
	if err != nil {
		return api.Data[Erasure]{}, err
	}
	return wireErasure(h.purge.Erasure(ctx, call.Caller, endUserID))
}

// Export is all that an end user holds.
type Export struct {
	EndUserID string                `json:"endUserId"`
	Chats     lazy[ExportedChat]    `json:"chats"`
	Uploads   lazy[ExportedUpload]  `json:"uploads"`
	Memories  []Memory              `json:"memories"`
	Limits    Limits                `json:"limits"`
	Usage     []accounts.DailyUsage `json:"usage"`
}

// ExportedChat is a chat with every branch.
type ExportedChat struct {
	Chat
	Messages  lazy[StoredMessage]   `json:"messages" doc:"Oldest first."`
	Summaries lazy[ExportedSummary] `json:"summaries" doc:"Latest first."`
	Traces    lazy[ExportedTrace]   `json:"traces" doc:"Oldest first."`
}

// ExportedTrace is the trace of an answer.
type ExportedTrace struct {
	MessageID string `json:"messageId"`
	Trace
}

// ExportedSummary is a summary of a branch.
type ExportedSummary struct {
	Through   string   `json:"through" doc:"The id of the last message that it covers."`
	Summary   string   `json:"summary"`
	CreatedAt api.Time `json:"createdAt"`
}

// ExportedUpload is an upload with a link to its bytes.
type ExportedUpload struct {
	uploads.Upload
	URL string `json:"url,omitzero"`
}

func (h handlers) export(ctx context.Context, call *api.Call, _ api.Nothing) (api.Data[Export], error) {
	endUserID, err := call.PathEndUser()
	if err != nil {
		return api.Data[Export]{}, err
	}
	usage, err := h.accounts.Usage(ctx, call.Caller, time.Time{}, h.accounts.Today())
	if err != nil {
		return api.Data[Export]{}, err
	}
	memories, err := h.conversations.AllMemories(ctx, call.Caller, endUserID)
	if err != nil {
		return api.Data[Export]{}, err
	}
	ctx, stopReading := context.WithCancel(ctx)
	defer stopReading()
	chats := h.conversations.ChatsOf(ctx, call.Caller, endUserID)
	uploadIDs := h.conversations.UploadIDs(ctx, call.Caller, endUserID)
	reply := api.Data[Export]{Data: Export{
		EndUserID: endUserID,
		Memories:  api.Each(memories, wireMemory),
		Limits:    wireLimits(call.Caller.EndUser.Limits),
		Usage:     api.Each(usage, accounts.WireUsage),
		Chats:     inBatches(chats, func(chat conversation.Chat) (*ExportedChat, error) { return h.exportChat(ctx, call.Caller, chat), nil }),
		Uploads:   inBatches(uploadIDs, func(id string) (*ExportedUpload, error) { return h.exportUpload(ctx, call.Caller, id) }),
	}}
	return reply, json.MarshalEncode(call.StreamJSON(), reply)
}

// exportChat starts to read a chat, so that those of a batch are read together.
func (h handlers) exportChat(ctx context.Context, caller domain.Caller, chat conversation.Chat) *ExportedChat {
	messages := h.conversations.AllMessages(ctx, chat.Conversation)
	summaries := h.conversations.Summaries(ctx, chat.Conversation, math.MaxInt64, 0)
	readRatings := sync.OnceValues(func() (map[int64]*Rating, error) { return h.ratingsOf(ctx, chat.Conversation, 1, chat.Head) })
	withKnowledge := chat.Spark != nil && chat.Spark.OwnerID == caller.Account.ID && caller.Key.Scope == domain.ScopeFull
	return &ExportedChat{
		Chat: wireChat(caller, chat),
		Messages: lazily(messages, func(message domain.Message) (*StoredMessage, error) {
			ratings, err := readRatings()
			if err != nil {
				return nil, err
			}
			wire, err := h.wireMessage(ctx, chat.ID, message)
			wire.Feedback = ratings[message.Seq]
			return &wire, err
		}).started(ctx),
		Summaries: lazily(summaries, func(checkpoint domain.Checkpoint) (*ExportedSummary, error) {
			return &ExportedSummary{answer.MessageID(chat.ID, checkpoint.Through), checkpoint.Summary, api.Time(checkpoint.CreatedAt)}, nil
		}).started(ctx),
		Traces: lazily(h.conversations.AllTraces(ctx, chat.Conversation), func(trace domain.Trace) (*ExportedTrace, error) {
			return &ExportedTrace{answer.MessageID(chat.ID, trace.Seq), wireTrace(chat.ID, trace, withKnowledge)}, nil
		}).started(ctx),
	}
}

// exportUpload returns nil for an upload that is gone.
func (h handlers) exportUpload(ctx context.Context, caller domain.Caller, id string) (*ExportedUpload, error) {
	upload, err := h.uploads.Describe(ctx, caller, id)
	if domain.HasCode(err, domain.CodeNotFound) {
		return nil, nil
	}
	return &ExportedUpload{uploads.Wire(upload.Upload), upload.URL}, err
}
