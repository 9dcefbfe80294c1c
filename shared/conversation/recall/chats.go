package recall

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/search"
)

// An index may also hold the messages of many chats, each of which names its Chat.

// seqBits is the part of such a message's group that is its Seq. The rest is a hash of its chat's id.
const seqBits = 24

func chatKey(id string) uint64 {
	sum := sha256.Sum256([]byte(id))
	return binary.LittleEndian.Uint64(sum[:])>>seqBits | 1
}

func groupOf(message domain.Message) uint64 {
	if message.Chat.ID == "" {
		return uint64(message.Seq)
	}
	return chatKey(message.Chat.ID)<<seqBits | uint64(message.Seq)
}

func isSameChat(group, other uint64) bool { return group>>seqBits == other>>seqBits }

// ofChats reports whether a group is of one of some chats.
func ofChats(ids []string) func(group uint64) bool {
	keys := slices.Sorted(slices.Values(domain.Map(ids, chatKey)))
	return func(group uint64) bool {
		_, isFound := slices.BinarySearch(keys, group>>seqBits)
		return isFound
	}
}

// appendChat ends a passage's meta, after its role.
func appendChat(meta []byte, chat domain.ChatRef) []byte {
	if chat.ID == "" {
		return meta
	}
	meta = binary.AppendVarint(append(meta, 0), chat.ActiveAt.UnixMilli())
	return append(binary.AppendVarint(meta, chat.ExpiresIn), chat.ID...)
}

// cutChat undoes appendChat.
func cutChat(end []byte) (domain.Role, domain.ChatRef) {
	role, chat, hasChat := bytes.Cut(end, []byte{0})
	if !hasChat {
		return domain.Role(role), domain.ChatRef{}
	}
	active, activeBytes := binary.Varint(chat)
	expiresIn, expiresBytes := binary.Varint(chat[activeBytes:])
	return domain.Role(role), domain.ChatRef{ID: string(chat[activeBytes+expiresBytes:]), ActiveAt: time.UnixMilli(active).UTC(), ExpiresIn: expiresIn}
}

// Chats is an index of many chats, and those of them that are not to be found.
type Chats struct {
	Index  []byte
	Hidden []string
}

// FindAcross is Find in a conversation's own index and in that of other chats, as one.
func (m *Memory) FindAcross(ctx context.Context, own []byte, others Chats, query search.Query, maxMessages, maxTokens int) ([]domain.Message, error) {
	first, err := m.decode(others.Index)
	if err != nil {
		return nil, err
	}
	second, err := m.decode(own)
	if err != nil {
		return nil, err
	}
	both := contents{stored: slices.Concat(first.stored, second.stored), tail: slices.Concat(first.tail, second.tail)}
	return m.find(ctx, both, search.Scope{Hides: ofChats(others.Hidden)}, query, maxMessages, maxTokens)
}

// Scan returns every message of the two indexes whose text is wanted. Unlike Find, it reads them all and leaves none out.
func (m *Memory) Scan(ctx context.Context, own []byte, others Chats, isWanted func(text string) bool) ([]domain.Message, error) {
	var wanted []domain.Message
	isHidden := ofChats(others.Hidden)
	scan := func(segments []*search.Segment) {
		var passages []found
		for position, passage := range search.Passages(segments...) {
			if !isHidden(passage.Group) {
				passages = append(passages, found{search.Hit{Position: position}, passage.Group, messageOf(passage)})
			}
		}
		wanted = append(wanted, slices.DeleteFunc(assemble(passages), func(message domain.Message) bool { return !isWanted(message.Text()) })...)
	}
	for _, index := range [][]byte{others.Index, own} {
		decoded, err := m.decode(index)
		if err != nil {
			return nil, err
		}
		for _, ref := range decoded.stored {
			segments, err := m.cache.Load(ctx, ref)
			if err != nil {
				return nil, err
			}
			scan(segments)
		}
		scan(decoded.tail)
	}
	return wanted, nil
}

// Filter returns an index without those messages of some chats that keep refuses.
// It writes again only the segments that had any.
func (m *Memory) Filter(ctx context.Context, prefix string, index []byte, chatIDs []string, keep func(domain.Message) bool) ([]byte, error) {
	old, err := m.decode(index)
	if err != nil {
		return nil, err
	}
	isAsked := ofChats(chatIDs)
	isDropped := func(passage search.Passage) bool { return isAsked(passage.Group) && !keep(messageOf(passage)) }
	var stored []search.Ref
	for _, ref := range old.stored {
		segments, err := m.cache.Load(ctx, ref)
		if err != nil {
			return nil, err
		}
		segment, dropped := segments[0], 0
		for at := range segment.Len() {
			if isAsked(segment.Group(at)) && isDropped(segment.Passage(at)) {
				dropped++
			}
		}
		if dropped == segment.Len() {
			continue
		}
		if dropped > 0 {
			if ref, err = m.put(ctx, prefix, search.Build(slices.DeleteFunc(search.Passages(segment), isDropped))); err != nil {
				return nil, err
			}
		}
		stored = append(stored, ref)
	}
	var tail []byte
	if passages := slices.DeleteFunc(search.Passages(old.tail...), isDropped); len(passages) > 0 {
		tail = search.Pack(passages)
	}
	return encode(stored, tail)
}

// Keys lists the objects that an index names.
func Keys(index []byte) ([]string, error) {
	stored, _, err := cutIndex(index)
	return domain.Map(stored, func(ref search.Ref) string { return ref.Key }), err
}

// WithBucket returns a Memory that writes through a wrapper of its bucket.
func (m *Memory) WithBucket(bucket blob.Bucket) *Memory {
	wrapped := *m
	wrapped.bucket = bucket
	return &wrapped
}
