package responses

import (
	"cmp"
	"context"
	"slices"

	"parley/shared/api"
	"parley/shared/conversation"
	"parley/shared/domain"
)

// The sizes of a page of items, as at OpenAI.
const (
	defaultItems = 20
	maxItems     = 100
)

// maxPageTokens ends a page of large items early, at a few megabytes.
const maxPageTokens = 500_000

func itemParams() []api.Param {
	return []api.Param{
		{Name: "limit", IsInteger: true, Description: "From 1 to 100; 20 by default. A page of large items ends early."},
		{Name: "order", Description: "desc, the default, or asc."},
		{Name: "after", Description: "The id of the last item of the page before."},
	}
}

// ItemList is a page of items.
type ItemList struct {
	Object  string         `json:"object"`
	Data    []ResponseItem `json:"data"`
	FirstID string         `json:"first_id" doc:"Empty on an empty page."`
	LastID  string         `json:"last_id"`
	HasMore bool           `json:"has_more"`
}

func pageOf(items []ResponseItem, limit int) ItemList {
	list := ItemList{Object: "list", Data: items[:min(len(items), limit)], HasMore: len(items) > limit}
	if len(items) > 0 {
		list.FirstID, list.LastID = list.Data[0].ID, list.Data[len(list.Data)-1].ID
	}
	return list
}

// storedItems is the items of a stored message, with fresh links to its files. A deleted one has none.
func (h handlers) storedItems(ctx context.Context, chatID string, message domain.Message) ([]ResponseItem, error) {
	if message.IsDeleted {
		return nil, nil
	}
	items := itemsOf(positionOf(chatID, message), message)
	for _, file := range message.Attachments {
		link, err := h.files.Link(ctx, file)
		if err != nil {
			return nil, err
		}
		items[0].Content = append(items[0].Content, ItemPart{Type: "input_file", Filename: file.Name, FileURL: link})
	}
	return items, nil
}

// listBranch gives the page that the query asks for of the branch that ends at tip.
func (h handlers) listBranch(ctx context.Context, call *api.Call, chat domain.Conversation, tip int64) (ItemList, error) {
	limit, err := call.QueryInteger("limit", defaultItems, 1, maxItems)
	order, after := cmp.Or(call.Query("order"), "desc"), parseID(call.Query("after"))
	part := conversation.Range{First: after.seq, Last: tip}
	switch {
	case err != nil:
		return ItemList{}, err
	case call.Query("after") != "" && after.chatID != chat.ID:
		return ItemList{}, domain.Invalidf("after names no item of this conversation")
	case order == "desc":
		part = conversation.Range{Last: cmp.Or(after.seq, tip), Descending: true}
	case order != "asc":
		return ItemList{}, domain.Invalidf(`order must be "asc" or "desc"`)
	}
	// One more tells whether the list goes on, and another may be the one that after names.
	part.PageSize = int(limit) + 2
	var page []ResponseItem
	size, tokens := int(limit), 0
	for message, err := range h.conversations.Branch(ctx, chat, tip, part) {
		if err != nil {
			return ItemList{}, err
		}
		items, err := h.storedItems(ctx, chat.ID, message)
		if err != nil {
			return ItemList{}, err
		}
		if part.Descending {
			slices.Reverse(items)
		}
		if message.Seq == after.seq {
			items = items[1+slices.IndexFunc(items, func(item ResponseItem) bool { return item.ID == call.Query("after") }):]
		}
		if page = append(page, items...); len(page) > size {
			break
		}
		if len(items) > 0 {
			tokens += message.Tokens()
		}
		if tokens > maxPageTokens {
			size = len(page)
		}
	}
	return pageOf(page, size), nil
}

func (h handlers) listItems(ctx context.Context, call *api.Call, _ api.Nothing) (ItemList, error) {
	chat, err := chatOf(call)
	if err != nil {
		return ItemList{}, err
	}
	return h.listBranch(ctx, call, chat.Conversation, chat.Head)
}

// NewItems is items to append as they are.
type NewItems struct {
	Items []InputItem `json:"items"`
}

// readWithoutFiles translates items that are stored with no turn, which is what reads files.
func (h handlers) readWithoutFiles(ctx context.Context, caller domain.Caller, items []InputItem) (dialogue, error) {
	added, err := h.readItems(ctx, caller, "items", items)
	if err == nil && added.files > 0 {
		err = domain.Invalidf("items cannot have files or images: send them in the input of a response")
	}
	return added, err
}

func (h handlers) createItems(ctx context.Context, call *api.Call, body NewItems) (ItemList, error) {
	chat, err := chatOf(call)
	if err != nil {
		return ItemList{}, err
	}
	if _, err := call.Spark(); err != nil && chat.SparkID != "" {
		return ItemList{}, err
	}
	added, err := h.readWithoutFiles(ctx, call.Caller, body.Items)
	switch {
	case err != nil:
		return ItemList{}, err
	case len(added.instructions) > 0:
		return ItemList{}, domain.Invalidf("items cannot have system or developer messages: send them when the conversation is created, or with a response")
	case len(added.messages) == 0:
		return pageOf(nil, 0), nil
	}
	if _, err := h.conversations.Import(ctx, call.Caller, chat, conversation.Idempotency{}, added.messages); err != nil {
		return ItemList{}, err
	}
	// Import has numbered them.
	var items []ResponseItem
	for _, message := range added.messages {
		items = append(items, itemsOf(positionOf(chat.ID, message), message)...)
	}
	return pageOf(items, len(items)), nil
}

// findItem reads an item, and the message that it is of.
func (h handlers) findItem(ctx context.Context, chat domain.Conversation, id string) (domain.Message, ResponseItem, error) {
	message, err := h.conversations.Message(ctx, chat, parseID(id).seq)
	var items []ResponseItem
	if err == nil {
		items, err = h.storedItems(ctx, chat.ID, message)
	}
	if at := slices.IndexFunc(items, func(item ResponseItem) bool { return item.ID == id }); at >= 0 {
		return message, items[at], nil
	}
	if err == nil || domain.HasCode(err, domain.CodeNotFound) {
		err = domain.NotFound("Item")
	}
	return message, ResponseItem{}, err
}

func (h handlers) getItem(ctx context.Context, call *api.Call, _ api.Nothing) (ResponseItem, error) {
	chat, err := chatOf(call)
	if err != nil {
		return ResponseItem{}, err
	}
	_, item, err := h.findItem(ctx, chat.Conversation, call.Request.PathValue("conversationItemId"))
	return item, err
}

func (h handlers) deleteItem(ctx context.Context, call *api.Call, _ api.Nothing) (OpenAIConversation, error) {
	chat, err := chatOf(call)
	if err != nil {
		return OpenAIConversation{}, err
	}
	message, _, err := h.findItem(ctx, chat.Conversation, call.Request.PathValue("conversationItemId"))
	if err != nil {
		return OpenAIConversation{}, err
	}
	return wireConversation(chat.Conversation), h.conversations.DeleteMessage(ctx, chat, message.Seq)
}
