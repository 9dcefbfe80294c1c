// Package recall finds the older messages of a conversation that bear on a new one.
//
// An index is a small value that covers exactly the messages that it was
// extended with. It names immutable segments in the bucket and holds the newest
// few messages itself. Extending an index leaves it readable, so each checkpoint
// on a tree of branches has its own, and branches share segments but never mix.
package recall

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/search"
)

// The caps that Parley ships with.
const (
	MaxMessages = 30
	MaxTokens   = 2000
)

const (
	// passageTokens is the most that one message takes of a recall.
	passageTokens = 200
	// maxTailBytes is the largest segment that stays within the index value.
	maxTailBytes = 6 << 10
	indexVersion = 1
)

var errBadIndex = errors.New("recall: unreadable index")

// Memory extends and searches indexes. It is safe for concurrent use.
type Memory struct {
	bucket    blob.Bucket
	cache     *search.Cache
	logger    *slog.Logger
	now       func() time.Time
	timeNames []timeName
}

// New makes a Memory whose cache reads from the same bucket.
func New(bucket blob.Bucket, cache *search.Cache, logger *slog.Logger, now func() time.Time) *Memory {
	return &Memory{bucket: bucket, cache: cache, logger: logger, now: now, timeNames: readTimeNames()}
}

// contents is an index: stored segments, oldest first, and then perhaps a tail.
type contents struct {
	stored []search.Ref
	tail   []*search.Segment // one at most for each index
}

// encode writes the version, the stored segments as JSON after its length, and the tail.
func encode(stored []search.Ref, tail []byte) ([]byte, error) {
	refs, err := json.Marshal(stored)
	if err != nil {
		return nil, fmt.Errorf("encode recall index: %w", err)
	}
	index := append(binary.LittleEndian.AppendUint32([]byte{indexVersion}, uint32(len(refs))), refs...)
	return append(index, tail...), nil
}

// cutIndex undoes encode.
func cutIndex(index []byte) (stored []search.Ref, tail []byte, err error) {
	const headerBytes = 5
	if len(index) == 0 {
		return nil, nil, nil
	}
	if len(index) < headerBytes || index[0] != indexVersion {
		return nil, nil, errBadIndex
	}
	end := headerBytes + int(binary.LittleEndian.Uint32(index[1:]))
	if end > len(index) || json.Unmarshal(index[headerBytes:end], &stored) != nil {
		return nil, nil, errBadIndex
	}
	return stored, index[end:], nil
}

func (m *Memory) decode(index []byte) (contents, error) {
	stored, packed, err := cutIndex(index)
	if len(packed) == 0 {
		return contents{stored: stored}, err
	}
	tail, err := m.cache.Open(packed)
	return contents{stored, []*search.Segment{tail}}, err
}

// Extend returns an index that covers what index does, which may be empty, and
// then messages. New objects go under prefix, which ends in '/'.
//
// A failure to embed is not an error: the messages are found by their words,
// and a later call fills in their vectors, as it does after a change of model.
func (m *Memory) Extend(ctx context.Context, embedder search.Embedder, prefix string, index []byte, messages []domain.Message) ([]byte, error) {
	old, err := m.decode(index)
	if err != nil {
		return nil, err
	}
	passages := search.Passages(old.tail...)
	for _, message := range messages {
		passages = append(passages, passagesOf(message)...)
	}
	if _, err := search.Embed(ctx, embedder, passages); err != nil {
		m.logger.WarnContext(ctx, "messages are indexed without vectors for now", "error", err)
		embedder = nil
	}
	stored, tail := old.stored, search.Pack(passages)
	if len(tail) > maxTailBytes || len(passages) == 0 {
		tail = nil
		for _, segment := range search.BuildAll(passages) {
			if stored, err = m.push(ctx, prefix, stored, segment); err != nil {
				return nil, err
			}
		}
	}
	if err := m.rewriteOne(ctx, embedder, prefix, stored); err != nil {
		return nil, err
	}
	return encode(stored, tail)
}

// IsOutdated reports whether an index names segments of an earlier format, which are slow to load.
func IsOutdated(index []byte) bool {
	stored, _, err := cutIndex(index)
	return err == nil && slices.ContainsFunc(stored, search.Ref.IsOutdated)
}

// Upgrade returns an index that finds the same, and is not outdated. It keeps the vectors.
func (m *Memory) Upgrade(ctx context.Context, prefix string, index []byte) ([]byte, error) {
	stored, tail, err := cutIndex(index)
	for range stored {
		if err == nil {
			err = m.rewriteOne(ctx, nil, prefix, stored)
		}
	}
	if err != nil {
		return nil, err
	}
	return encode(stored, tail)
}

// minMerge is the fewest segments that are merged. With fewer, a long message is rewritten at almost every fold.
const minMerge = 4

// push stores a segment after the others, merged with the small ones at the end.
func (m *Memory) push(ctx context.Context, prefix string, stored []search.Ref, segment *search.Segment) ([]search.Ref, error) {
	start, end := search.PlanMerge(append(slices.Clip(stored), search.Ref{Bytes: len(segment.Bytes())}), minMerge)
	if end > len(stored) {
		older, err := m.cache.Load(ctx, stored[start:]...)
		if err != nil {
			return nil, err
		}
		segment = search.Merge(append(older, segment)...)
		// Only a fork from an earlier checkpoint will ask for them again.
		m.cache.Delete(stored[start:]...)
		stored = stored[:start]
	}
	ref, err := m.put(ctx, prefix, segment)
	return append(stored, ref), err
}

// rewriteOne replaces in stored the newest segment that is outdated or lacks
// vectors. One a call bounds the work, and there are few.
func (m *Memory) rewriteOne(ctx context.Context, embedder search.Embedder, prefix string, stored []search.Ref) error {
	for number, ref := range slices.Backward(stored) {
		if !ref.NeedsRewrite(embedder) {
			continue
		}
		segments, err := m.cache.Load(ctx, ref)
		if err != nil {
			return err
		}
		segment, embedErr := search.Rewrite(ctx, embedder, nil, segments...)
		if embedErr != nil {
			m.logger.WarnContext(ctx, "older messages are still without vectors", "error", embedErr)
		}
		if segment != nil {
			stored[number], err = m.put(ctx, prefix, segment)
		}
		return err
	}
	return nil
}

func (m *Memory) put(ctx context.Context, prefix string, segment *search.Segment) (search.Ref, error) {
	ref := search.NewRef(prefix, segment)
	if err := m.bucket.Put(ctx, ref.Key, segment.Bytes()); err != nil {
		return search.Ref{}, fmt.Errorf("store recall segment: %w", err)
	}
	return ref, nil
}

// passagesOf splits a message's text and tool results.
func passagesOf(message domain.Message) []search.Passage {
	texts := []string{message.Text()}
	for _, result := range message.Results() {
		texts = append(texts, result.Content)
	}
	meta := encodeMeta(message)
	var passages []search.Passage
	for _, text := range texts {
		for _, piece := range search.Split(text, passageTokens) {
			if strings.TrimSpace(piece) != "" {
				passages = append(passages, search.Passage{Group: groupOf(message), Heading: message.Author, Text: piece, Meta: meta})
			}
		}
	}
	return passages
}
