package chats

import (
	"cmp"
	"context"
	"net/http"

	"parley/shared/api"
	"parley/shared/domain"
)

func (h handlers) memoryRoutes() []api.Route {
	const all, one = "/api/v1/end-users/{endUserId}/memories", "/api/v1/end-users/{endUserId}/memories/{memoryId}"
	params := api.EndUserParams()
	return []api.Route{
		api.Handle(api.Route{
			Method: http.MethodGet, Path: all, Name: "listMemories", Summary: "List what sparks remember of an end user, newest first", Audience: api.AnyKey,
			Params: api.PageParams(append(api.EndUserParams(), api.Param{Name: "sparkId", Description: "Only this spark's memories."})...), Subject: sparkInQuery,
		}, h.listMemories),
		api.Handle(api.Route{
			Method: http.MethodPost, Path: all, Name: "addMemory", Summary: "Tell a spark something about an end user", Audience: api.AnyKey,
			Params: params, Status: http.StatusCreated,
		}, h.addMemory),
		api.Handle(api.Route{Method: http.MethodPatch, Path: one, Name: "updateMemory", Summary: "Correct a memory", Audience: api.AnyKey, Params: params}, h.updateMemory),
		api.Handle(api.Route{
			Method: http.MethodDelete, Path: one, Name: "deleteMemory", Summary: "Forget a memory, and keep its sources out of prompts", Audience: api.AnyKey, Params: params,
		}, h.deleteMemory),
	}
}

// Memory is a short fact that a spark keeps about an end user.
type Memory struct {
	ID               string   `json:"id"`
	SparkID          string   `json:"sparkId"`
	Text             string   `json:"text"`
	CreatedAt        api.Time `json:"createdAt" doc:"When it was said, or added."`
	UpdatedAt        api.Time `json:"updatedAt"`
	ChatID           *string  `json:"chatId" doc:"The chat that it is from; null if it was added."`
	SourceMessageIDs []string `json:"sourceMessageIds"`
	ReplacedBy       string   `json:"replacedBy,omitzero" doc:"In an export: the id of the memory that is current in its place."`
}

func wireMemory(memory domain.Memory) Memory {
	return Memory{
		ID: memory.ID, SparkID: memory.SparkID, Text: memory.Text, CreatedAt: api.Time(memory.CreatedAt), UpdatedAt: api.Time(memory.UpdatedAt),
		ChatID: api.OrNull(memory.Chat.ID), SourceMessageIDs: messageIDs(memory.Chat.ID, memory.Sources), ReplacedBy: memory.ReplacedBy,
	}
}

// MemoryText is what a memory says.
type MemoryText struct {
	Text string `json:"text" doc:"Up to 300 characters."`
}

// NewMemory asks for a memory.
type NewMemory struct {
	SparkID string `json:"sparkId" doc:"A spark's id, or the slug of one of yours."`
	MemoryText
}

// Subject names the spark.
func (r *NewMemory) Subject() domain.Subject { return domain.Subject{SparkRef: r.SparkID} }

func (h handlers) listMemories(ctx context.Context, call *api.Call, _ api.Nothing) (api.List[Memory], error) {
	endUserID, err := call.PathEndUser()
	if err != nil {
		return api.List[Memory]{}, err
	}
	sparkID, err := sparkFilter(call)
	if err != nil {
		return api.List[Memory]{}, err
	}
	return api.Paged(call, func(page domain.PageRequest) (domain.Page[domain.Memory], error) {
		return h.conversations.Memories(ctx, call.Caller, endUserID, sparkID, page)
	}, wireMemory)
}

func (h handlers) addMemory(ctx context.Context, call *api.Call, body NewMemory) (api.Data[Memory], error) {
	endUserID, err := call.PathEndUser()
	if err = cmp.Or(err, checkEndUser(endUserID)); err != nil {
		return api.Data[Memory]{}, err
	}
	spark, err := call.Spark()
	if err != nil {
		return api.Data[Memory]{}, err
	}
	if spark.Settings.Memory != domain.MemoryEndUser {
		return api.Data[Memory]{}, domain.Invalidf(`This spark would never be given the memory: its memory setting is not "endUser"`)
	}
	memory, err := h.conversations.AddMemory(ctx, call.Caller, endUserID, spark.ID, body.Text)
	return api.Data[Memory]{Data: wireMemory(memory)}, err
}

func (h handlers) updateMemory(ctx context.Context, call *api.Call, body MemoryText) (api.Data[Memory], error) {
	endUserID, err := call.PathEndUser()
	if err != nil {
		return api.Data[Memory]{}, err
	}
	memory, err := h.conversations.UpdateMemory(ctx, call.Caller, endUserID, call.Request.PathValue("memoryId"), body.Text)
	return api.Data[Memory]{Data: wireMemory(memory)}, err
}

func (h handlers) deleteMemory(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	endUserID, err := call.PathEndUser()
	if err != nil {
		return none, err
	}
	return none, h.conversations.DeleteMemory(ctx, call.Caller, endUserID, call.Request.PathValue("memoryId"))
}
