package recall

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"parley/shared/domain"
	"parley/shared/search"
)

const (
	// A message that is longer than questionTokens brings its own context, and
	// matches much by chance. It gets less of a recall in proportion.
	questionTokens = 36
	// leastRoom is the share of a recall that any message may get.
	leastRoom = 0.15
)

// Find returns the messages that bear most on query, in the order in which they
// were said, each as one text part. The text is verbatim; of a long message it
// is the passages that match, with search.Gap between those that are apart. The
// less the query bears on the past, the less of the two caps is used.
//
// An index that is larger than the cache is searched a part at a time, from the
// newest back, so no conversation outgrows a function's memory.
func (m *Memory) Find(ctx context.Context, index []byte, query search.Query, maxMessages, maxTokens int) ([]domain.Message, error) {
	decoded, err := m.decode(index)
	if err != nil {
		return nil, err
	}
	return m.find(ctx, decoded, search.Scope{}, query, maxMessages, maxTokens)
}

func (m *Memory) find(ctx context.Context, decoded contents, scope search.Scope, query search.Query, maxMessages, maxTokens int) ([]domain.Message, error) {
	var chosen []found
	var bearing float64
	when := periodOf(query.Text, m.timeNames, m.now())
	for start, rest := 0, decoded; len(rest.stored)+len(rest.tail) > 0; {
		older := len(rest.stored) - m.cache.Fitting(rest.stored)
		segments, err := m.cache.Load(ctx, rest.stored[older:]...)
		if err != nil {
			return nil, err
		}
		part := search.NewIndex(append(segments, rest.tail...)...)
		start, rest = start-part.Len(), contents{stored: rest.stored[:older]}

		hits, partBearing := ranking{part, scope, query, when}.rank()
		bearing = max(bearing, partBearing)
		chosen = append(chosen, choose(foundIn(part, start, hits), maxMessages, maxTokens)...)
	}
	slices.SortFunc(chosen, func(a, b found) int { return bestFirst(a.Hit, b.Hit) })
	room := max(bearing*min(questionTokens/float64(max(domain.EstimateTokens(query.Text), 1)), 1), leastRoom)
	maxMessages, maxTokens = min(maxMessages, int(room*MaxMessages)), min(maxTokens, int(room*MaxTokens))
	return assemble(choose(slices.Values(chosen), maxMessages, maxTokens)), nil
}

// found is a passage, as a message that holds on to no segment. Its Position
// counts back from the end of the whole index, and so is negative.
type found struct {
	search.Hit
	group   uint64
	message domain.Message
}

// foundIn yields the hits in a part of an index, whose first passage is at start.
func foundIn(part search.Index, start int, hits iter.Seq[search.Hit]) iter.Seq[found] {
	return func(yield func(found) bool) {
		for hit := range hits {
			passage := part.Passage(hit.Position)
			hit.Position += start
			if !yield(found{hit, passage.Group, messageOf(passage)}) {
				return
			}
		}
	}
}

// choose takes in order the passages that fit.
func choose(candidates iter.Seq[found], maxMessages, maxTokens int) []found {
	chosen := make([]found, 0, maxMessages)
	messages := make(map[uint64]bool, maxMessages)
	misfits := 0
	for candidate := range candidates {
		cost := domain.EstimateTokens(candidate.message.Text())
		if messages[candidate.group] {
			cost += domain.EstimateTokens(search.Gap)
		}
		if cost > maxTokens {
			if misfits++; misfits > maxMessages {
				break
			}
			continue
		}
		maxTokens -= cost
		chosen = append(chosen, candidate)
		if messages[candidate.group] = true; len(messages) == maxMessages {
			break
		}
	}
	return chosen
}

// assemble joins the passages of each message.
func assemble(chosen []found) []domain.Message {
	slices.SortFunc(chosen, func(a, b found) int { return a.Position - b.Position })
	messages := make([]domain.Message, 0, len(chosen))
	for i, passage := range chosen {
		if i == 0 || chosen[i-1].group != passage.group {
			messages = append(messages, passage.message)
			continue
		}
		part := &messages[len(messages)-1].Parts[0]
		if chosen[i-1].Position != passage.Position-1 {
			part.Text += search.Gap
		}
		part.Text += passage.message.Text()
	}
	return messages
}

// encodeMeta writes the parent, the time in milliseconds, and the role.
func encodeMeta(message domain.Message) []byte {
	meta := binary.AppendVarint(nil, message.Parent)
	return appendChat(append(binary.AppendVarint(meta, message.CreatedAt.UnixMilli()), message.Role...), message.Chat)
}

// outline is a passage's meta, with its role and chat still encoded.
type outline struct {
	parent int64
	at     time.Time
	end    []byte
}

func outlineOf(meta []byte) outline {
	parent, parentBytes := binary.Varint(meta)
	created, createdBytes := binary.Varint(meta[parentBytes:])
	return outline{parent, time.UnixMilli(created).UTC(), meta[parentBytes+createdBytes:]}
}

func (o outline) isUsers() bool { return bytes.HasPrefix(o.end, []byte(domain.RoleUser)) }

func messageOf(passage search.Passage) domain.Message {
	meta := outlineOf(passage.Meta)
	role, chat := cutChat(meta.end)
	message := domain.TextMessage(role, passage.Text)
	message.Seq, message.Parent, message.Chat = int64(passage.Group%(1<<seqBits)), meta.parent, chat
	message.Author, message.CreatedAt = passage.Heading, meta.at
	return message
}
