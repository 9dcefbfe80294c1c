package store

import (
	"context"
	"crypto/rand"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/table"
)

// Every request reads its spark's root row, and every write of knowledge checks
// it, and both are billed by the row's size. So a spark that is larger than one
// write unit is kept whole in a second row, and its root names that row's
// version. An instance reads each version once.
const (
	maxSparkRootBytes = 1 << 10
	sparkCacheBytes   = 16 << 20
)

func newSparkCache() *blob.Cache[*domain.Spark] {
	return blob.NewCache(sparkCacheBytes, func(spark *domain.Spark) int { return maxSparkRootBytes + spark.Size() })
}

// splitSpark returns a spark's root row, and what becomes of its second row in the same write.
func splitSpark(whole sparkRow) (sparkRow, table.Op) {
	if item := newItem(sparkKey(whole.ID), whole); item.Size() <= maxSparkRootBytes {
		return whole, table.Delete(sparkBodyKey(whole.ID))
	}
	whole.Version = rand.Text()
	root := sparkRow{ID: whole.ID, OwnerID: whole.OwnerID, Slug: whole.Slug, TeamID: whole.TeamID, Version: whole.Version}
	return root, table.Put(newItem(sparkBodyKey(whole.ID), whole))
}

// splitSparks splits the large root rows that format 1 left. If it fails, the next request tries again.
func (s *Store) splitSparks(ctx context.Context, roots []*table.Item) {
	for _, item := range roots {
		if whole, err := decodeBytes[sparkRow](item.Data); err == nil {
			root, body := splitSpark(whole)
			_ = s.write(ctx, table.Put(newItem(item.Key, root)).IfRev(item.Rev), body)
		}
	}
}

// wholeSpark returns nil for a spark that is gone. The result is shared, and must not be changed.
func (rows *snapshot) wholeSpark(id string) *domain.Spark {
	root := sharedRowIn[sparkRow](rows, sparkKey(id))
	if root == nil {
		return nil
	}
	if root.Version == "" {
		if item := rows.items[sparkKey(id)]; item.Size() > maxSparkRootBytes {
			rows.oversizedSparks = append(rows.oversizedSparks, item)
		}
		return new(root.spark())
	}
	if spark, isCached := rows.sparks.Get(root.Version); isCached {
		return spark
	}
	item, isRead := rows.itemOnce(sparkBodyKey(id))
	body, err := decode[sparkRow](item)
	switch {
	case err != nil:
		rows.err = err
	case body != nil:
		// It may be newer than the root that was read, which is as good.
		spark := new(body.spark())
		rows.sparks.Add(body.Version, spark)
		return spark
	case isRead:
		// The spark has become small, or been deleted, since its root was read.
		rows.readAgain(sparkKey(id), sparkBodyKey(id))
	}
	return nil
}
