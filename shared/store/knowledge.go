package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"parley/shared/domain"
	"parley/shared/table"
)

type itemRow struct {
	ID          string            `json:"id"`
	Path        string            `json:"path,omitzero"`
	Link        string            `json:"link,omitzero"`
	Title       string            `json:"title,omitzero"`
	Excerpt     string            `json:"excerpt,omitzero"`
	Description string            `json:"description,omitzero"`
	URL         string            `json:"url,omitzero"`
	ExternalID  string            `json:"external,omitzero"`
	Collection  string            `json:"collection,omitzero"`
	Metadata    map[string]string `json:"metadata,omitempty"`
	Source      sourceRow         `json:"source,omitzero"`
	Status      domain.ItemStatus `json:"status"`
	Error       string            `json:"error,omitzero"`
	Attempts    int               `json:"attempts,omitzero"`
	Passages    int               `json:"passages,omitzero"`
	CreatedAt   time.Time         `json:"created"`
	ReopenedAt  time.Time         `json:"reopened,omitzero"`
}

type sourceRow = struct {
	Name   string `json:"name"`
	Type   string `json:"type,omitzero"`
	SHA256 string `json:"sha256"`
}

// externalRow names the ready item that has an external id.
type externalRow struct {
	ItemID string `json:"item"`
}

// GroupOf marks an item's passages in the index. It is the second in which its
// id was made and then the id's random end, so a segment's groups lie in a range
// that rules most other items out.
func GroupOf(item domain.KnowledgeItem) uint64 {
	id := uuid.MustParse(item.ID)
	seconds, _ := id.Time().UnixTime()
	return uint64(seconds)<<32 | uint64(binary.BigEndian.Uint32(id[12:]))
}

// itemNotFound is also the answer for an item that is no longer pending, to one
// who wants to ingest it.
func itemNotFound() error { return domain.NotFound("Knowledge item") }

// AddItem stores a new item of a spark.
func (s *Store) AddItem(ctx context.Context, sparkID string, item domain.KnowledgeItem) error {
	return s.writeForSpark(ctx, sparkID, table.Put(newItem(knowledgeItems(sparkID).key(item.ID), itemRow(item))))
}

// writeForSpark applies ops, which have no conditions, unless the spark is deleted.
func (s *Store) writeForSpark(ctx context.Context, sparkID string, ops ...table.Op) error {
	return s.writeOrNotFound(ctx, "Spark", append(ops, table.Check(sparkKey(sparkID)).IfExists())...)
}

// Item reads one item of a spark.
func (s *Store) Item(ctx context.Context, sparkID, id string) (domain.KnowledgeItem, error) {
	item, _, err := s.itemWithRev(ctx, sparkID, id)
	return item, err
}

func (s *Store) itemWithRev(ctx context.Context, sparkID, id string) (domain.KnowledgeItem, string, error) {
	if !domain.IsUUID(id) {
		return domain.KnowledgeItem{}, "", itemNotFound()
	}
	row, rev, err := getRowAndRev[itemRow](ctx, s, knowledgeItems(sparkID).key(id))
	if row == nil {
		return domain.KnowledgeItem{}, "", cmp.Or(err, itemNotFound())
	}
	return domain.KnowledgeItem(*row), rev, nil
}

// StartIngestion counts an attempt on a pending item, and returns the item.
func (s *Store) StartIngestion(ctx context.Context, sparkID, id string) (domain.KnowledgeItem, error) {
	return s.changePending(ctx, sparkID, id, func(row *itemRow) { row.Attempts++ })
}

// PostponeIngestion takes back an attempt that an outage spoilt, and says how long the item has been pending.
func (s *Store) PostponeIngestion(ctx context.Context, sparkID, id string) (time.Duration, error) {
	item, err := s.changePending(ctx, sparkID, id, func(row *itemRow) { row.Attempts-- })
	return s.now().Sub(item.PendingSince()), err
}

// FailAttempt notes why an item is still pending.
func (s *Store) FailAttempt(ctx context.Context, sparkID, id, cause string) error {
	_, err := s.changePending(ctx, sparkID, id, func(row *itemRow) { row.Error = cause })
	return err
}

// FailIngestion gives up on a pending item.
func (s *Store) FailIngestion(ctx context.Context, sparkID, id, cause string) error {
	_, err := s.changePending(ctx, sparkID, id, func(row *itemRow) { row.Status, row.Error = domain.ItemFailed, cause })
	return err
}

func (s *Store) changePending(ctx context.Context, sparkID, id string, change func(*itemRow)) (domain.KnowledgeItem, error) {
	row, err := update(ctx, s, knowledgeItems(sparkID).key(id), func(row *itemRow) (itemRow, []table.Op, error) {
		if row == nil || row.Status != domain.ItemPending {
			return itemRow{}, nil, itemNotFound()
		}
		change(row)
		return *row, nil, nil
	})
	return domain.KnowledgeItem(row), err
}

// FinishIngestion makes a pending item ready and its drafted segments part of
// the index. In the same write it deletes the item that had its external id; but
// if that one was added later, it deletes this one instead, and says not found.
func (s *Store) FinishIngestion(ctx context.Context, sparkID string, item domain.KnowledgeItem, segments []Segment) error {
	item.Status, item.Error = domain.ItemReady, ""
	var isOvertaken bool
	err := s.changeManifest(ctx, sparkID, func(manifest *Manifest) ([]table.Op, error) {
		current, rev, err := s.itemWithRev(ctx, sparkID, item.ID)
		if err != nil {
			return nil, err
		}
		if current.Status != domain.ItemPending {
			return nil, itemNotFound()
		}
		key := knowledgeItems(sparkID).key(item.ID)
		ops := []table.Op{table.Put(newItem(key, itemRow(item))).IfRev(rev)}
		// Ready items change only along with the manifest, so its Rev guards this read too.
		replaced, err := s.itemByExternalID(ctx, sparkID, item.ExternalID)
		if err != nil {
			return nil, err
		}
		if isOvertaken = replaced.ID > item.ID; isOvertaken {
			return []table.Op{table.Delete(key)}, nil
		}
		if replaced.ID != "" {
			manifest.addTombstone(replaced)
			ops = append(ops, table.Delete(knowledgeItems(sparkID).key(replaced.ID)), orphanSource(sparkID, replaced.ID))
		}
		if item.ExternalID != "" {
			ops = append(ops, table.Put(newItem(externalIDKey(sparkID, item.ExternalID), externalRow{item.ID})))
		}
		if err := manifest.checkRoom(item.Passages, s.maxPassages); err != nil {
			return nil, err
		}
		manifest.Passages += item.Passages
		return append(ops, manifest.adopt(sparkID, segments)...), nil
	})
	if err == nil && isOvertaken {
		return itemNotFound()
	}
	return err
}

// itemByExternalID returns the zero item when none that is ready has the id.
func (s *Store) itemByExternalID(ctx context.Context, sparkID, externalID string) (domain.KnowledgeItem, error) {
	if externalID == "" {
		return domain.KnowledgeItem{}, nil
	}
	pointer, err := getRow[externalRow](ctx, s, externalIDKey(sparkID, externalID))
	if pointer == nil || err != nil {
		return domain.KnowledgeItem{}, err
	}
	item, err := s.Item(ctx, sparkID, pointer.ItemID)
	if domain.HasCode(err, domain.CodeNotFound) {
		return item, table.ErrCondition // it was replaced between the two reads
	}
	return item, err
}

// ReopenItem makes a ready item pending again. No segment may have any of its passages.
func (s *Store) ReopenItem(ctx context.Context, sparkID, id string) error {
	return s.changeManifest(ctx, sparkID, func(manifest *Manifest) ([]table.Op, error) {
		item, rev, err := s.itemWithRev(ctx, sparkID, id)
		if domain.HasCode(err, domain.CodeNotFound) {
			return nil, nil
		}
		if err != nil || item.Status != domain.ItemReady {
			return nil, err
		}
		manifest.Passages -= item.Passages
		item.Status, item.Attempts, item.Passages, item.ReopenedAt = domain.ItemPending, 0, 0, s.Now()
		ops := []table.Op{table.Put(newItem(knowledgeItems(sparkID).key(id), itemRow(item))).IfRev(rev)}
		if item.ExternalID != "" {
			ops = append(ops, table.Delete(externalIDKey(sparkID, item.ExternalID)))
		}
		return ops, nil
	})
}

// DeleteItem removes an item, and hides its passages in the same write.
func (s *Store) DeleteItem(ctx context.Context, sparkID, id string) error {
	return s.changeManifest(ctx, sparkID, func(manifest *Manifest) ([]table.Op, error) {
		item, rev, err := s.itemWithRev(ctx, sparkID, id)
		if err != nil {
			return nil, err
		}
		ops := []table.Op{table.Delete(knowledgeItems(sparkID).key(id)).IfRev(rev), orphanSource(sparkID, id)}
		if item.Status == domain.ItemReady {
			manifest.addTombstone(item)
			if item.ExternalID != "" {
				ops = append(ops, table.Delete(externalIDKey(sparkID, item.ExternalID)))
			}
		}
		return ops, nil
	})
}
