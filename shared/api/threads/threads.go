// Package threads serves Snowflake's Cortex Threads API, and the agent runs by
// which messages enter a thread.
//
// Every route is served twice: as the API was first documented, and under
// /snowflake with the two shapes that Snowflake has changed since.
package threads

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"

	"parley/shared/api"
	"parley/shared/attachment"
	"parley/shared/conversation"
	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/purge"
)

// currentPrefix is the base URL for Snowflake's current clients.
const currentPrefix = "/snowflake"

// The sizes of a page.
const (
	defaultPageSize = 20
	maxPageSize     = 100
)

type handlers struct {
	conversations *conversation.Service
	engine        *generate.Engine
	files         *attachment.Service
	purge         *purge.Service
	// hasJSONPayloads says that message payloads are JSON documents.
	hasJSONPayloads bool
}

// Routes lists the group's routes.
func Routes(conversations *conversation.Service, engine *generate.Engine, files *attachment.Service, deletions *purge.Service) []api.Route {
	documented, current := handlers{conversations, engine, files, deletions, false}, handlers{conversations, engine, files, deletions, true}
	create := api.Route{Method: http.MethodPost, Path: "/api/v2/cortex/threads", Name: "createThread", Summary: "Create a thread", Audience: api.AnyKey}
	routes := append([]api.Route{api.Handle(create, documented.createID)}, documented.routes()...)
	for _, route := range append([]api.Route{api.Handle(create, current.create)}, current.routes()...) {
		route.Path, route.Name = currentPrefix+route.Path, route.Name+"Today"
		routes = append(routes, route)
	}
	return routes
}

func (h handlers) routes() []api.Route {
	const all, one = "/api/v2/cortex/threads", "/api/v2/cortex/threads/{threadId}"
	return append([]api.Route{
		api.Handle(api.Route{
			Method: http.MethodGet, Path: all, Name: "listThreads", Summary: "List all your threads, latest update first", Audience: api.AnyKey,
			Params: []api.Param{
				{Name: "origin_application", Description: "Only this application's threads."},
				{Name: "page_size", IsInteger: true, Description: "At most this many; all by default."},
				{Name: "last_thread_id", IsInteger: true, Description: "Only those after this one."},
			},
			Subject: lastThread,
		}, h.list),
		api.Handle(api.Route{Method: http.MethodPost, Path: all + "/search", Name: "searchThreads", Summary: "Find threads by their words", Audience: api.AnyKey}, h.search),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: one, Name: "describeThread", Summary: "Read a thread and its messages, newest first", Audience: api.AnyKey,
			Params: []api.Param{
				{Name: "page_size", IsInteger: true, Description: "From 1 to 100; 20 by default."},
				{Name: "last_message_id", IsInteger: true, Description: "Only the messages before this one."},
				{Name: "message_type", Description: "conversation (the default), or compaction for the summaries."},
			},
		}, h.describe),
		api.Handle(api.Route{Method: http.MethodPost, Path: one, Name: "updateThread", Summary: "Rename a thread", Audience: api.AnyKey}, h.update),
		api.Handle(api.Route{Method: http.MethodDelete, Path: one, Name: "deleteThread", Summary: "Delete a thread", Audience: api.AnyKey}, h.delete),
	}, h.runRoutes()...)
}

// Thread describes a thread. Times are milliseconds since the epoch.
type Thread struct {
	ThreadID          int64  `json:"thread_id"`
	ThreadName        string `json:"thread_name"`
	OriginApplication string `json:"origin_application"`
	CreatedOn         int64  `json:"created_on"`
	UpdatedOn         int64  `json:"updated_on"`
}

func wireThread(thread domain.Conversation) Thread {
	return Thread{numberOf(thread), thread.Name, thread.Origin, thread.CreatedAt.UnixMilli(), thread.UpdatedAt.UnixMilli()}
}

// NewThread asks for a thread.
type NewThread struct {
	OriginApplication     string `json:"origin_application,omitzero" doc:"At most 16 bytes."`
	ThreadName            string `json:"thread_name,omitzero"`
	ParentThreadID        ID     `json:"parent_thread_id,omitzero" doc:"Start with a copy of a branch of this thread."`
	ParentThreadMessageID ID     `json:"parent_thread_message_id,omitzero" doc:"Where that branch ends; its newest message by default."`
}

// Subject names the thread to copy.
func (r *NewThread) Subject() domain.Subject { return r.ParentThreadID.subject() }

func (h handlers) create(ctx context.Context, call *api.Call, request NewThread) (Thread, error) {
	draft := domain.Conversation{Kind: domain.KindThread, Name: request.ThreadName, Origin: request.OriginApplication}
	if request.ParentThreadID == 0 && request.ParentThreadMessageID != 0 {
		return Thread{}, domain.Invalidf("parent_thread_message_id needs a parent_thread_id")
	}
	if request.ParentThreadID == 0 {
		thread, err := h.conversations.Create(ctx, call.Caller, draft)
		return wireThread(thread), err
	}
	parent, err := call.Conversation(domain.KindThread)
	if err != nil {
		return Thread{}, err
	}
	thread, err := h.conversations.Copy(ctx, call.Caller, parent.Conversation, cmp.Or(int64(request.ParentThreadMessageID), parent.Head), draft)
	return wireThread(thread), err
}

func (h handlers) createID(ctx context.Context, call *api.Call, request NewThread) (string, error) {
	thread, err := h.create(ctx, call, request)
	return fmt.Sprint(thread.ThreadID), err
}

// threadInPath returns the thread that the path names.
func threadInPath(call *api.Call) (conversation.Snapshot, error) {
	if _, ok := parseID(call.Request.PathValue("threadId")); !ok {
		return conversation.Snapshot{}, domain.Invalidf("The thread id %s", notAnID)
	}
	return call.Conversation(domain.KindThread)
}

// lastThread names the thread after which a list begins.
func lastThread(request *http.Request) domain.Subject {
	id, _ := parseID(request.URL.Query().Get("last_thread_id"))
	return id.subject()
}

func (h handlers) list(ctx context.Context, call *api.Call, _ api.Nothing) ([]Thread, error) {
	size, sizeErr := call.QueryInteger("page_size", 0, 1, math.MaxInt32)
	lastID, lastErr := call.QueryInteger("last_thread_id", 0, 0, maxID)
	if err := cmp.Or(sizeErr, lastErr); err != nil {
		return nil, err
	}
	query := conversation.ThreadQuery{Origin: call.Query("origin_application"), Limit: int(size)}
	if lastID != 0 {
		last, err := call.Conversation(domain.KindThread)
		if err != nil || query.Origin != "" && query.Origin != last.Origin {
			return nil, domain.Invalidf("last_thread_id is no thread of this list; it may have been deleted")
		}
		query.After = &last.Conversation
	}
	threads, err := h.conversations.Threads(ctx, call.Caller, query)
	return api.Each(threads, wireThread), err
}

// ThreadChange renames a thread.
type ThreadChange struct {
	ThreadName api.Optional[string] `json:"thread_name,omitzero"`
}

// ThreadUpdated confirms a change.
type ThreadUpdated struct {
	Status string `json:"status"`
}

func (h handlers) update(ctx context.Context, call *api.Call, change ThreadChange) (ThreadUpdated, error) {
	thread, err := threadInPath(call)
	if err == nil {
		_, err = h.conversations.Update(ctx, thread, func(thread *domain.Conversation) { change.ThreadName.Apply(&thread.Name) })
	}
	return ThreadUpdated{"Thread " + thread.ID + " successfully updated."}, err
}

// ThreadDeleted confirms a deletion.
type ThreadDeleted struct {
	Success bool `json:"success"`
}

func (h handlers) delete(ctx context.Context, call *api.Call, _ api.Nothing) (ThreadDeleted, error) {
	_, err := threadInPath(call)
	if err == nil {
		err = h.purge.DeleteConversation(ctx, call.Pass, domain.KindThread)
	}
	return ThreadDeleted{Success: true}, err
}
