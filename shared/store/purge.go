package store

import (
	"context"
	"iter"
	"slices"

	"parley/shared/domain"
	"parley/shared/table"
)

// To delete a thing is to remove its root row. To purge it is to remove what hung
// on that row, which does nothing while the row exists. So a purge can be queued
// before the deletion, and run any number of times.

// deletePartitions deletes every row of each partition.
func (s *Store) deletePartitions(ctx context.Context, partitions ...string) error {
	for _, partition := range partitions {
		if err := s.deleteRange(ctx, table.Query{Partition: partition}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) deleteRange(ctx context.Context, query table.Query) error {
	var ops []table.Op
	size := 0
	for item, err := range s.each(ctx, query) {
		if err != nil {
			return err
		}
		if len(ops) == table.MaxWriteOps || size+item.Size() > maxBatchBytes {
			if err := s.write(ctx, ops...); err != nil {
				return err
			}
			ops, size = nil, 0
		}
		ops, size = append(ops, table.Delete(item.Key)), size+item.Size()
	}
	if len(ops) == 0 {
		return nil
	}
	return s.write(ctx, ops...)
}

// PurgeConversation removes the rows and objects of a deleted conversation, and
// reports whether it was deleted.
func (s *Store) PurgeConversation(ctx context.Context, accountID, id string) (bool, error) {
	if item, err := s.getItem(ctx, conversationKey(accountID, id)); item != nil || err != nil {
		return false, err
	}
	if err := s.purgeFeedback(ctx, accountID, id); err != nil {
		return true, err
	}
	if err := s.purgeConversationRows(ctx, accountID, id); err != nil {
		return true, err
	}
	return true, s.deletePrefixes(ctx, ConversationPrefix(accountID, id))
}

func (s *Store) purgeConversationRows(ctx context.Context, accountID, id string) error {
	if err := s.purgePanelists(ctx, accountID, id); err != nil {
		return err
	}
	return s.deletePartitions(ctx, conversationPartition(accountID, id))
}

// PurgeSpark removes the shares and the knowledge of a deleted spark.
func (s *Store) PurgeSpark(ctx context.Context, id string) error {
	if item, err := s.getItem(ctx, sparkKey(id)); item != nil || err != nil {
		return err
	}
	if err := forEach(s.eachID(ctx, sparkShares(id)), func(accountID string) error { return s.Unshare(ctx, id, accountID) }); err != nil {
		return err
	}
	if err := s.deletePartitions(ctx, sparkPartition(id)); err != nil {
		return err
	}
	return s.deletePrefixes(ctx, SparkPrefix(id))
}

// PurgeScratch removes what stateless calls have left behind of one end user's before
// a generation. What format 1 left may be anyone's, so that goes too.
func (s *Store) PurgeScratch(ctx context.Context, accountID string, endUser EndUserRef, generation int64) error {
	erased, prefixes := map[scratchOwner]bool{}, format1ScratchPrefixes(accountID)
	for earlier := range generation {
		owner := endUser.scratchOwner(earlier)
		erased[owner], prefixes = true, append(prefixes, ownedScratchPrefix(accountID, owner))
	}
	for item, err := range s.each(ctx, scratchOf(accountID).query()) {
		if err != nil {
			return err
		}
		row, err := decodeBytes[scratchRow](item.Data)
		if err == nil && row.EndUsers != nil && !slices.ContainsFunc(row.EndUsers, func(owner scratchOwner) bool { return erased[owner] }) {
			continue
		}
		if row.Spilled != "" {
			if err := s.deleteObjects(ctx, row.Spilled); err != nil {
				return err
			}
		}
		if err := s.write(ctx, table.Delete(item.Key)); err != nil {
			return err
		}
	}
	return s.deletePrefixes(ctx, prefixes...)
}

// Scrub makes deleted rows unreadable in the table's own files, where it has any.
// It is too costly for anything but an erasure.
func (s *Store) Scrub(ctx context.Context) error {
	if scrubber, hasFiles := s.table.(table.Scrubber); hasFiles {
		if err := scrubber.Scrub(ctx); err != nil {
			return domain.StorageFailed(err)
		}
	}
	return nil
}

// OwnSparkIDs yields the id of each spark that an account owns.
func (s *Store) OwnSparkIDs(ctx context.Context, accountID string) iter.Seq2[string, error] {
	return s.eachID(ctx, ownSparks(accountID))
}

// PurgeAccount removes all that a deleted account had, but for its sparks,
// which must be deleted first. Each pointer goes after what it points to, so a
// purge that is cut short can go on.
func (s *Store) PurgeAccount(ctx context.Context, id string) error {
	if item, err := s.getItem(ctx, accountKey(id)); item != nil || err != nil {
		return err
	}
	if err := forEach(s.eachID(ctx, accountKeys(id)), func(keyID string) error { return s.DeleteKey(ctx, id, keyID) }); err != nil {
		return err
	}
	if err := forEach(s.eachID(ctx, sharedSparks(id)), func(sparkID string) error { return s.Unshare(ctx, sparkID, id) }); err != nil {
		return err
	}
	holdings := s.each(ctx, table.Query{Partition: holdingsPartition(id)})
	if err := forEach(holdings, func(item table.Item) error { return s.purgeHolding(ctx, id, item) }); err != nil {
		return err
	}
	shards := slices.Concat(activityShards(id, ""), accountUsage(id),
		shardSpans(endUserCountersPartition(id), shardCount, ""), shardSpans(memoryPartition(id), shardCount, ""))
	partitions := append(convert(shards, func(shard span) string { return shard.partition }),
		activityPartition(id), usagePartition(id), ratePartition(id), scratchOf(id).partition, accountPartition(id))
	if err := s.deletePartitions(ctx, partitions...); err != nil {
		return err
	}
	return s.deletePrefixes(ctx, AccountPrefix(id), ScratchPrefix(id))
}

// purgeHolding removes a deleted account's conversation. Its uploads' rows are in its own partition.
func (s *Store) purgeHolding(ctx context.Context, accountID string, item table.Item) error {
	holding, err := decodeBytes[Holding](item.Data)
	if err != nil {
		return err
	}
	if holding.Kind == HoldsConversation {
		// The root row goes before the others are read, or a turn in flight could add to them unseen.
		if err := s.DeleteConversation(ctx, accountID, holding.ID); err != nil {
			return err
		}
		if err := s.purgeConversationRows(ctx, accountID, holding.ID); err != nil {
			return err
		}
	}
	return s.write(ctx, table.Delete(item.Key))
}
