package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/table"
)

const sourceLinkLifetime = 15 * time.Minute

// orphanSource, written with an item's removal, leaves its source to DeleteOrphans.
func orphanSource(sparkID, itemID string) table.Op {
	return putOrphan(sparkID, orphanRow{Key: sourceKey(sparkID, itemID)})
}

// PutSource keeps an item's source. DeleteUnusedSource must follow, in case the item has gone meanwhile.
func (s *Store) PutSource(ctx context.Context, sparkID, itemID string, data []byte) error {
	return s.putObject(ctx, sourceKey(sparkID, itemID), data)
}

// Source reads what PutSource kept.
func (s *Store) Source(ctx context.Context, sparkID, itemID string) ([]byte, error) {
	data, err := s.bucket.Get(ctx, sourceKey(sparkID, itemID))
	if errors.Is(err, blob.ErrNotFound) {
		return nil, domain.Errorf(domain.CodeNotFound, "The item's text was not stored; add it again")
	}
	if err != nil {
		return nil, domain.StorageFailed(err)
	}
	return data, nil
}

// SourceLink signs a link to what PutSource kept. The type that the uploader
// gave is not vouched for, so the link gives plain bytes.
func (s *Store) SourceLink(ctx context.Context, sparkID string, item domain.KnowledgeItem) (string, error) {
	as := blob.Download{MediaType: "application/octet-stream", Filename: cmp.Or(item.Source.Name, item.ID)}
	link, err := s.bucket.SignGet(ctx, sourceKey(sparkID, item.ID), as, sourceLinkLifetime)
	if err != nil {
		return "", domain.StorageFailed(err)
	}
	return link, nil
}

// DeleteUnusedSource removes an item's source if the item failed without ever being ready, or it or its spark is deleted.
func (s *Store) DeleteUnusedSource(ctx context.Context, sparkID, itemID string) error {
	stored, err := s.getItems(ctx, sparkKey(sparkID), knowledgeItems(sparkID).key(itemID))
	if err != nil {
		return err
	}
	if stored[0] != nil && stored[1] != nil {
		if row, err := decodeBytes[itemRow](stored[1].Data); err != nil || row.Status != domain.ItemFailed || !row.ReopenedAt.IsZero() {
			return err
		}
	}
	return s.deleteObjects(ctx, sourceKey(sparkID, itemID))
}
