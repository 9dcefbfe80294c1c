package store

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"parley/shared/domain"
	"parley/shared/search"
	"parley/shared/table"
)

// draftLifetime is longer than any worker runs, so a draft that old is abandoned.
const draftLifetime = 20 * time.Minute

// ErrSuperseded means that another worker has already rewritten a segment.
var ErrSuperseded = errors.New("store: the segment is no longer in the manifest")

// Manifest is a spark's knowledge index. It is read with every request, which is
// what keeps a warm function from citing a deleted item.
type Manifest struct {
	Segments []Segment `json:"segments,omitzero"`
	// Deleted holds, sorted, the groups of deleted items that segments may still have.
	Deleted []uint64 `json:"deleted,omitzero"`
	// Passages counts those that are not deleted.
	Passages int `json:"passages,omitzero"`
}

// Segment is a stored segment and the range of the groups in it.
type Segment struct {
	search.Ref
	Lowest  uint64 `json:"lowest"`
	Highest uint64 `json:"highest"`
}

// orphanRow stands for a segment's object while the manifest does not name it:
// from before it is written until it is adopted, and from when it is replaced
// until it is removed. So no crash leaves an object that nothing knows of.
type orphanRow struct {
	Key string    `json:"key"`
	Due time.Time `json:"due,omitzero"`
}

func putOrphan(sparkID string, row orphanRow) table.Op {
	return table.Put(newItem(orphanKey(sparkID, row.Key), row))
}

func orphanKey(sparkID, objectKey string) table.Key {
	return orphansOf(sparkID).key(path.Base(objectKey))
}

// ManifestOf decodes the manifest that was read along with the spark.
func ManifestOf(spark domain.SparkView) (Manifest, error) {
	if spark.Manifest == nil {
		return Manifest{}, nil
	}
	return decodeBytes[Manifest](spark.Manifest)
}

// Manifest reads a spark's manifest afresh.
func (s *Store) Manifest(ctx context.Context, sparkID string) (Manifest, error) {
	manifest, err := getRow[Manifest](ctx, s, manifestKey(sparkID))
	if manifest == nil {
		return Manifest{}, err
	}
	return *manifest, err
}

// CheckRoom refuses passages that would take a spark past MaxPassages.
func (m *Manifest) CheckRoom(passages int) error { return m.checkRoom(passages, domain.MaxPassages) }

// LimitPassages lowers MaxPassages, for a stage that could not hold so many in memory. Call it before any other method.
func (s *Store) LimitPassages(limit int) { s.maxPassages = limit }

func (m *Manifest) checkRoom(passages, limit int) error {
	if m.Passages+passages <= limit {
		return nil
	}
	return domain.Errorf(domain.CodeTooLarge,
		"A spark's knowledge may have at most %d passages; it has %d, and this item needs at least %d", limit, m.Passages, passages)
}

func (m *Manifest) addTombstone(item domain.KnowledgeItem) {
	at, _ := slices.BinarySearch(m.Deleted, GroupOf(item))
	m.Deleted = slices.Insert(m.Deleted, at, GroupOf(item))
	m.Passages -= item.Passages
}

func (m *Manifest) adopt(sparkID string, drafts []Segment) []table.Op {
	m.Segments = append(m.Segments, drafts...)
	return convert(drafts, func(draft Segment) table.Op { return table.Delete(orphanKey(sparkID, draft.Key)) })
}

// changeManifest applies change, with the operations that it returns, unless the spark is deleted.
func (s *Store) changeManifest(ctx context.Context, sparkID string, change func(*Manifest) ([]table.Op, error)) error {
	return retryRaces(ctx, func() error {
		items, err := s.getItems(ctx, sparkKey(sparkID), manifestKey(sparkID))
		if err != nil {
			return err
		}
		if items[0] == nil {
			return domain.NotFound("Spark")
		}
		var manifest Manifest
		if items[1] != nil {
			if manifest, err = decodeBytes[Manifest](items[1].Data); err != nil {
				return err
			}
		}
		ops, err := change(&manifest)
		if err != nil {
			return err
		}
		put := table.Put(newItem(manifestKey(sparkID), manifest)).IfRev(revOf(items[1]))
		return s.write(ctx, append([]table.Op{put, table.Check(sparkKey(sparkID)).IfExists()}, ops...)...)
	})
}

// DraftSegment stores a segment, which is not empty, for FinishIngestion or
// ReplaceSegments to adopt. One that they never do is removed in time.
func (s *Store) DraftSegment(ctx context.Context, sparkID string, built *search.Segment) (Segment, error) {
	draft := Segment{Ref: search.NewRef(segmentPrefix(sparkID), built), Lowest: built.Group(0)}
	for index := range built.Len() {
		draft.Lowest, draft.Highest = min(draft.Lowest, built.Group(index)), max(draft.Highest, built.Group(index))
	}
	if err := s.writeForSpark(ctx, sparkID, putOrphan(sparkID, orphanRow{draft.Key, s.Now().Add(draftLifetime)})); err != nil {
		return Segment{}, err
	}
	return draft, s.putObject(ctx, draft.Key, built.Bytes())
}

// DeleteDrafts removes at once those of the drafts that the manifest does not
// name. Their writer calls it after a refusal, when it has no write in flight.
func (s *Store) DeleteDrafts(ctx context.Context, sparkID string, drafts []Segment) error {
	manifest, err := s.Manifest(ctx, sparkID)
	for _, draft := range drafts {
		if err == nil && !slices.Contains(manifest.Segments, draft) {
			err = s.deleteOrphan(ctx, sparkID, draft.Key)
		}
	}
	return err
}

// MaxSegmentsAtOnce is how many old segments and drafts together fit in the one
// write of ReplaceSegments, beside the manifest and the check of its spark.
const MaxSegmentsAtOnce = table.MaxWriteOps - 2

// ReplaceSegments puts drafts in the place of old segments, or returns ErrSuperseded.
func (s *Store) ReplaceSegments(ctx context.Context, sparkID string, old, drafts []Segment) error {
	return s.changeManifest(ctx, sparkID, func(manifest *Manifest) ([]table.Op, error) {
		var ops []table.Op
		for _, segment := range old {
			at := slices.Index(manifest.Segments, segment)
			if at < 0 {
				return nil, ErrSuperseded
			}
			manifest.Segments = slices.Delete(manifest.Segments, at, at+1)
			ops = append(ops, putOrphan(sparkID, orphanRow{Key: segment.Key}))
		}
		return append(ops, manifest.adopt(sparkID, drafts)...), nil
	})
}

// DeleteTombstones takes from the manifest deleted groups, sorted, that no segment has any more.
func (s *Store) DeleteTombstones(ctx context.Context, sparkID string, groups []uint64) error {
	return s.changeManifest(ctx, sparkID, func(manifest *Manifest) ([]table.Op, error) {
		manifest.Deleted = slices.DeleteFunc(manifest.Deleted, func(group uint64) bool {
			_, isGone := slices.BinarySearch(groups, group)
			return isGone
		})
		return nil, nil
	})
}

// DeleteOrphans removes the segments that were replaced, abandoned drafts, and
// the sources of items that are gone.
func (s *Store) DeleteOrphans(ctx context.Context, sparkID string) error {
	return forEach(eachRow[orphanRow](ctx, s, orphansOf(sparkID).query()), func(row orphanRow) error {
		if !row.Due.Before(s.Now()) {
			return nil
		}
		return s.deleteOrphan(ctx, sparkID, row.Key)
	})
}

func (s *Store) deleteOrphan(ctx context.Context, sparkID, objectKey string) error {
	if err := s.deleteObjects(ctx, objectKey); err != nil {
		return err
	}
	return s.write(ctx, table.Delete(orphanKey(sparkID, objectKey)))
}

// ClaimUpkeep reserves the upgrade or the repair of a spark's index for a time,
// so that two workers do not both pay for it. It returns false if another has it.
func (s *Store) ClaimUpkeep(ctx context.Context, sparkID string, duration time.Duration) (bool, error) {
	item, err := s.getItem(ctx, upkeepClaimKey(sparkID))
	if err != nil || item != nil && item.Expires.After(s.Now()) {
		return false, err
	}
	claim := s.putExpiring(upkeepClaimKey(sparkID), struct{}{}, duration)
	err = s.write(ctx, claim.IfRev(revOf(item)), table.Check(sparkKey(sparkID)).IfExists())
	if errors.Is(err, table.ErrCondition) {
		return false, nil
	}
	return err == nil, err
}

// ReleaseUpkeep undoes ClaimUpkeep.
func (s *Store) ReleaseUpkeep(ctx context.Context, sparkID string) error {
	return s.write(ctx, table.Delete(upkeepClaimKey(sparkID)))
}
