package responses

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/domain"
)

// parallelReads bounds the referenced messages that are read at once.
const parallelReads = 16

// maxReferencedBytes bounds what one request's references stand for, since a small request could name gigabytes.
const maxReferencedBytes = 4 * api.MaxBodyBytes

// readItems translates a list of items, with what its references stand for. field is the list's name.
func (h handlers) readItems(ctx context.Context, caller domain.Caller, field string, items []InputItem) (dialogue, error) {
	if len(items) > answer.MaxMessages {
		return dialogue{}, domain.Invalidf("%s has %d items; the most is %d", field, len(items), answer.MaxMessages)
	}
	if err := h.resolve(ctx, caller, field, items); err != nil {
		return dialogue{}, err
	}
	var d dialogue
	for i, item := range items {
		if err := d.add(item); err != nil {
			return d, domain.Invalidf("%s[%d]%s", field, i, domain.AsError(err).Message)
		}
	}
	return d, nil
}

// resolve puts in each reference's place the item that it stands for.
func (h handlers) resolve(ctx context.Context, caller domain.Caller, field string, items []InputItem) error {
	var chatIDs []string
	for _, item := range items {
		if item.kind() == typeReference {
			chatIDs = append(chatIDs, parseID(item.ID).chatID)
		}
	}
	if len(chatIDs) == 0 {
		return nil
	}
	chats, err := h.conversations.Find(ctx, caller, slices.Compact(slices.Sorted(slices.Values(chatIDs))))
	if err != nil {
		return err
	}
	var bytes atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, item := range items {
		if item.kind() != typeReference {
			continue
		}
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			at := parseID(item.ID)
			// A copy in anyone else's chat would be out of reach of the end user's erasure.
			found := slices.IndexFunc(chats, func(chat domain.Conversation) bool {
				return chat.ID == at.chatID && (chat.EndUserID == "" || chat.EndUserID == caller.EndUser.ID)
			})
			if err = domain.NotFound("Item"); found >= 0 {
				items[i], err = h.referenced(ctx, chats[found], item.ID)
			}
			if domain.HasCode(err, domain.CodeNotFound) {
				return domain.Errorf(domain.CodeNotFound, "%s[%d] refers to no stored item of this end user", field, i)
			}
			if bytes.Add(items[i].size()) > maxReferencedBytes {
				return domain.Errorf(domain.CodeTooLarge, "%s refers to more than %d MB of items", field, maxReferencedBytes>>20)
			}
			return err
		})
	}
	return group.Wait()
}

func (h handlers) referenced(ctx context.Context, chat domain.Conversation, id string) (InputItem, error) {
	message, item, err := h.findItem(ctx, chat, id)
	if err != nil {
		return InputItem{}, err
	}
	input := InputItem{Type: item.Type, Role: string(item.Role), CallID: item.CallID, Name: item.Name}
	switch {
	case len(message.Attachments) > 0:
		return input, domain.Invalidf("A message with files cannot be referred to: send it again")
	case item.Type == typeCall:
		input.Arguments, err = json.Marshal(item.Arguments)
	case item.Type == typeOutput:
		input.Output = textContent(*item.Output)
	default:
		input.Content = textContent(message.Text())
	}
	return input, err
}

// size counts the bytes of an item's texts and arguments.
func (item InputItem) size() int64 {
	size := len(item.Arguments)
	for _, part := range slices.Concat(item.Content.parts, item.Output.parts) {
		size += len(part.Text)
	}
	return int64(size)
}
