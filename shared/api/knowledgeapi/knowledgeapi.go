// Package knowledgeapi serves a spark's knowledge, to its owner alone.
package knowledgeapi

import (
	"context"
	"net/http"
	"strings"

	"parley/shared/api"
	"parley/shared/domain"
	"parley/shared/knowledge"
)

const (
	listPath     = "/api/v1/sparks/{sparkId}/knowledge"
	itemPath     = listPath + "/{itemId}"
	defaultLimit = 10
)

// Routes lists the group's routes.
func Routes(service *knowledge.Service) []api.Route {
	h := handlers{service}
	return []api.Route{
		api.Handle(api.Route{
			Method: http.MethodPost, Path: listPath, Status: http.StatusAccepted,
			Name: "addKnowledge", Summary: "Add a text, an upload or a link to a spark's knowledge",
		}, h.add),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: listPath,
			Params: api.PageParams(
				api.Param{Name: "externalId", Description: "Only the items with exactly this external id."},
				api.Param{Name: "search", Description: "Text in the title, excerpt, file name, description, external id or address."},
			),
			Name: "listKnowledge", Summary: "List a spark's knowledge items",
		}, h.list),
		api.Handle(api.Route{
			Method: http.MethodPost, Path: listPath + "/search",
			Name: "searchKnowledge", Summary: "Find the passages that bear on a question, best first",
		}, h.search),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: itemPath,
			Name: "getKnowledge", Summary: "Read a knowledge item and its status",
		}, h.get),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: itemPath + "/source",
			Name: "getKnowledgeSource", Summary: "Get a link to the text or the file that an item was made from",
		}, h.source),
		api.Handle(api.Route{
			Method: http.MethodDelete, Path: itemPath,
			Name: "deleteKnowledge", Summary: "Delete a knowledge item; it is never cited again",
		}, h.delete),
	}
}

type newItem struct {
	Text        string            `json:"text,omitzero" doc:"Plain text, markdown or HTML. Give exactly one of text, path and link."`
	Path        string            `json:"path,omitzero" doc:"One of your uploads."`
	Link        string            `json:"link,omitzero" doc:"A page or a file to fetch, once."`
	Title       string            `json:"title,omitzero" doc:"Searched and cited with each passage. By default, the document's own title or the upload's name."`
	Description string            `json:"description,omitzero"`
	URL         string            `json:"url,omitzero" doc:"The address that citations show to all who talk to the spark. By default, the link."`
	ExternalID  string            `json:"externalId,omitzero" doc:"Once ready, the item replaces an earlier one with the same externalId. By default, the link."`
	Collection  string            `json:"collection,omitzero" doc:"The sitemap or folder that the item is from, so that what has gone from there can be found."`
	Metadata    map[string]string `json:"metadata,omitzero" doc:"What a filter selects by."`
}

// Item is a text, an upload or a link that a spark knows.
type Item struct {
	ID          string            `json:"id"`
	Status      domain.ItemStatus `json:"status" enum:"pending,ready,failed"`
	Error       string            `json:"error,omitzero" doc:"Why the item failed; or, while it is pending, why its last attempt did."`
	Path        *string           `json:"path"`
	Link        *string           `json:"link"`
	Title       *string           `json:"title"`
	Excerpt     *string           `json:"excerpt" doc:"The first 200 bytes of a text."`
	FileName    *string           `json:"fileName" doc:"Searched beside the title."`
	Description *string           `json:"description"`
	URL         *string           `json:"url"`
	ExternalID  *string           `json:"externalId"`
	Collection  *string           `json:"collection"`
	Metadata    map[string]string `json:"metadata"`
	SHA256      *string           `json:"sha256" doc:"Of the source, in hex. An upload or a link has it once ready."`
	Type        *string           `json:"type" doc:"The media type that the source was given. An upload or a link has it once ready."`
	Passages    int               `json:"passages" doc:"How many of the spark's 100,000 passages the item takes, once ready."`
	CreatedAt   api.Time          `json:"createdAt"`
}

func itemOf(stored domain.KnowledgeItem) Item {
	return Item{
		ID:          stored.ID,
		Status:      stored.Status,
		Error:       stored.Error,
		Path:        api.OrNull(stored.Path),
		Link:        api.OrNull(stored.Link),
		Title:       api.OrNull(stored.Title),
		Excerpt:     api.OrNull(stored.Excerpt),
		FileName:    api.OrNull(stored.FileName()),
		Collection:  api.OrNull(stored.Collection),
		Metadata:    stored.Metadata,
		Description: api.OrNull(stored.Description),
		URL:         api.OrNull(stored.URL),
		ExternalID:  api.OrNull(stored.ExternalID),
		SHA256:      api.OrNull(stored.Source.SHA256),
		Type:        api.OrNull(stored.Source.Type),
		Passages:    stored.Passages,
		CreatedAt:   api.Time(stored.CreatedAt),
	}
}

// ItemSource is the spark's own copy of an item's text or file.
type ItemSource struct {
	URL    string `json:"url" doc:"Signed, and good for 15 minutes."`
	Name   string `json:"name"`
	Type   string `json:"type,omitzero" doc:"The media type, as it was given."`
	IsText bool   `json:"isText" doc:"True for a text, and for a link that is kept as its text."`
}

type question struct {
	Query  string            `json:"query"`
	Filter map[string]string `json:"filter,omitzero" doc:"Pairs that an item's metadata must all have."`
	Limit  *int              `json:"limit,omitzero" doc:"From 1 to 100; 10 by default."`
}

type handlers struct {
	service *knowledge.Service
}

func (h handlers) add(ctx context.Context, call *api.Call, in newItem) (api.Data[Item], error) {
	added, err := h.service.Add(ctx, call.Pass, knowledge.Source(in))
	return api.Data[Item]{Data: itemOf(added)}, err
}

func (h handlers) list(ctx context.Context, call *api.Call, _ api.Nothing) (api.List[Item], error) {
	return api.Paged(call, func(page domain.PageRequest) (domain.Page[domain.KnowledgeItem], error) {
		return h.service.List(ctx, call.Pass, domain.ItemFilter{ExternalID: call.Query("externalId"), Search: call.Query("search")}, page)
	}, itemOf)
}

func (h handlers) get(ctx context.Context, call *api.Call, _ api.Nothing) (api.Data[Item], error) {
	found, err := h.service.Get(ctx, call.Pass, itemID(call))
	return api.Data[Item]{Data: itemOf(found)}, err
}

func (h handlers) source(ctx context.Context, call *api.Call, _ api.Nothing) (api.Data[ItemSource], error) {
	item, link, err := h.service.Original(ctx, call.Pass, itemID(call))
	return api.Data[ItemSource]{Data: ItemSource{URL: link, Name: item.Source.Name, Type: item.Source.Type, IsText: item.IsKeptAsText()}}, err
}

func (h handlers) delete(ctx context.Context, call *api.Call, _ api.Nothing) (api.Nothing, error) {
	return api.Nothing{}, h.service.Delete(ctx, call.Pass, itemID(call))
}

func (h handlers) search(ctx context.Context, call *api.Call, in question) (api.Data[[]api.Citation], error) {
	limit := defaultLimit
	if in.Limit != nil {
		limit = *in.Limit
	}
	found, err := h.service.Search(ctx, call.Pass, in.Query, in.Filter, limit)
	return api.Data[[]api.Citation]{Data: api.Each(found, api.CitationOf)}, err
}

func itemID(call *api.Call) string { return strings.ToLower(call.Request.PathValue("itemId")) }
