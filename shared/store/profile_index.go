package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/table"
)

// indexedRow says how much of a chat's current branch an index has.
type indexedRow struct {
	IndexID string `json:"index"`
	Through int64  `json:"through"`
}

func indexedKey(c domain.Conversation) table.Key {
	return table.Key{Partition: conversationPartition(c.AccountID, c.ID), Sort: "indexed"}
}

// IndexedThrough is the Seq of the last of a chat's messages in an index.
func (s *Store) IndexedThrough(ctx context.Context, c domain.Conversation, index ProfileIndex) (int64, error) {
	row, err := getRow[indexedRow](ctx, s, indexedKey(c))
	if err != nil || row == nil || row.IndexID != index.ID {
		return 0, err
	}
	return row.Through, nil
}

// SaveIndex replaces a profile's index, in the table and in state. If it is
// given a chat, the index has that through a Seq. It may return ErrOutdated.
func (s *Store) SaveIndex(ctx context.Context, state *ProfileState, index ProfileIndex, c *Conversation, through int64) error {
	item, isRetry := newItem(state.indexKey(), index), false
	err := retryRaces(ctx, func() error {
		if isRetry {
			if stored, err := s.getItem(ctx, item.Key); err != nil || revOf(stored) != state.indexRev {
				return cmp.Or(err, ErrOutdated)
			}
		}
		isRetry = true
		ops, err := s.checkUnchanged(ctx, c)
		if err != nil {
			return err
		}
		generation, err := s.checkGeneration(ctx, state.Profile)
		if err != nil {
			return err
		}
		if c != nil {
			ops = append(ops, table.Put(newItem(indexedKey(c.Conversation), indexedRow{index.ID, through})))
		}
		return s.write(ctx, append([]table.Op{table.Put(item).IfRev(state.indexRev), generation}, ops...)...)
	})
	if err == nil {
		state.Index, state.indexRev = index, item.Rev
	}
	return err
}

// SegmentPrefix starts the keys of the segments of all an end user's profiles.
func (p Profile) SegmentPrefix() string {
	return AccountPrefix(p.AccountID) + "memory/" + string(p.EndUser) + "/" + strconv.FormatInt(p.Generation, 10) + "/"
}

// SegmentBucket notes in a row each segment of a profile before it is stored,
// so that PurgeSegments finds even those of a job that crashed.
type SegmentBucket struct {
	blob.Bucket
	store   *Store
	profile Profile
	// Written has the keys that were put.
	Written []string
}

// SegmentBucket is for one job's use.
func (s *Store) SegmentBucket(profile Profile) *SegmentBucket {
	return &SegmentBucket{Bucket: s.bucket, store: s, profile: profile}
}

// Put implements blob.Bucket.
func (b *SegmentBucket) Put(ctx context.Context, key string, data []byte) error {
	row := b.profile.span(segmentRows).key(strings.TrimPrefix(key, b.profile.SegmentPrefix()))
	if err := b.store.write(ctx, table.Put(newItem(row, b.store.Now()))); err != nil {
		return err
	}
	b.Written = append(b.Written, key)
	return b.Bucket.Put(ctx, key, data)
}

// PurgeSegments removes a profile's segments that its index does not name, if
// they are known to be done with, or so old that no job can be about to name them.
func (s *Store) PurgeSegments(ctx context.Context, profile Profile, doneWith []string, keysOf func(index []byte) ([]string, error)) error {
	segments := profile.span(segmentRows)
	var candidates []table.Item
	for item, err := range s.each(ctx, segments.query()) {
		if err != nil {
			return err
		}
		stored, err := decodeBytes[time.Time](item.Data)
		if err != nil || s.Now().Sub(stored) > slowestWriter || slices.Contains(doneWith, profile.SegmentPrefix()+segments.rest(item)) {
			candidates = append(candidates, item)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	index, err := getRow[ProfileIndex](ctx, s, profile.indexKey())
	if err != nil {
		return err
	}
	named, err := keysOf(cmp.Or(index, &ProfileIndex{}).Data)
	if err != nil {
		return err
	}
	for _, item := range candidates {
		key := profile.SegmentPrefix() + segments.rest(item)
		if slices.Contains(named, key) {
			continue
		}
		if err := s.deleteObjects(ctx, key); err != nil {
			return err
		}
		if err := s.write(ctx, table.Delete(item.Key)); err != nil {
			return err
		}
	}
	return nil
}
