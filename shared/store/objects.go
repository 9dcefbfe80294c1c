package store

import (
	"context"
	"crypto/rand"

	"parley/shared/domain"
)

// maxInlineBytes is the largest body kept in its row. Past it the bucket is
// cheaper than the table, and a page of rows would soon reach 1 MB.
const maxInlineBytes = 32 << 10

// spill stores a large body under a name of its own, so that it can overwrite nothing.
func (s *Store) spill(ctx context.Context, prefix string, body []byte) (string, error) {
	key := prefix + "bodies/" + rand.Text()
	return key, s.putObject(ctx, key, body)
}

// getSpilled reads what spill stored.
func getSpilled[Row any](ctx context.Context, s *Store, key string) (row Row, err error) {
	data, err := s.bucket.Get(ctx, key)
	if err != nil {
		return row, domain.StorageFailed(err)
	}
	return decodeBytes[Row](data)
}

func (s *Store) putObject(ctx context.Context, key string, data []byte) error {
	if err := s.bucket.Put(ctx, key, data); err != nil {
		return domain.StorageFailed(err)
	}
	return nil
}

func (s *Store) deleteObjects(ctx context.Context, keys ...string) error {
	if len(keys) == 0 {
		return nil
	}
	if err := s.bucket.Delete(ctx, keys...); err != nil {
		return domain.StorageFailed(err)
	}
	return nil
}

func (s *Store) deletePrefixes(ctx context.Context, prefixes ...string) error {
	for _, prefix := range prefixes {
		if err := s.bucket.DeletePrefix(ctx, prefix); err != nil {
			return domain.StorageFailed(err)
		}
	}
	return nil
}
