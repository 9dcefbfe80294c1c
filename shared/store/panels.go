package store

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/table"
)

// A panel is a conversation whose partition holds its groups, its asks, and a
// pointer to each panelist. A panelist is an ordinary conversation, but for
// being in no list: it is found, and deleted, through its panel.

func panelGroupsKey(accountID, id string) table.Key {
	return table.Key{Partition: conversationPartition(accountID, id), Sort: "groups"}
}

func panelistsOf(accountID, id string) span {
	return span{conversationPartition(accountID, id), "panelist#"}
}

// panelistID has a slash, so that no request can name it, and so that its objects
// lie within its panel's prefix. It fits the 64 characters of a provider's cache key.
func panelistID(panelID, sparkID string) string { return panelID + "/" + digest(sparkID)[:24] }

// panelistsPerWrite leaves room in a transaction for their pointers and the check of the panel.
const panelistsPerWrite = (table.MaxWriteOps - 1) / 2

// parallelPurges bounds the panelists that are purged at once.
const parallelPurges = 8

// CreatePanel stores a panel with its groups. A group with only an id stands
// for one of the account's; the others are the panel's own.
func (s *Store) CreatePanel(ctx context.Context, panel domain.Conversation, groups []domain.Group) error {
	_, held, err := s.hold(ctx, panel.AccountID, "", Holding{Kind: HoldsConversation, ID: panel.ID})
	if err != nil {
		return err
	}
	rows := []table.Op{
		table.Put(Conversation{Conversation: panel, isSharded: true}.item()),
		table.Put(newItem(panelGroupsKey(panel.AccountID, panel.ID), convert(groups, newGroupRow))),
	}
	return s.write(ctx, slices.Concat(rows, held, moveActivity(nil, panel))...)
}

// Panels lists an account's panels by last activity.
func (s *Store) Panels(ctx context.Context, accountID string, request domain.PageRequest) (domain.Page[domain.Conversation], error) {
	return s.pageByActivity(ctx, activityList{accountID: accountID, kind: domain.KindPanel}, request)
}

// PanelGroups reads the groups of some panels as they are now, without those that were deleted.
func (s *Store) PanelGroups(ctx context.Context, panels ...domain.Conversation) ([][]domain.Group, error) {
	groups := make([][]domain.Group, len(panels))
	_, err := s.resolve(ctx, nil, func(rows *snapshot) {
		clear(groups)
		for i, panel := range panels {
			listed := rowIn[[]groupRow](rows, panelGroupsKey(panel.AccountID, panel.ID))
			if listed == nil {
				continue
			}
			for _, entry := range *listed {
				row := &entry
				if entry.Name == "" {
					row = rowIn[groupRow](rows, accountGroups(panel.AccountID).key(entry.ID))
				}
				if row != nil {
					groups[i] = append(groups[i], row.group())
				}
			}
		}
	})
	return groups, err
}

// Panelists reads the side of a panel that each of some distinct sparks has, and makes those that are missing.
func (s *Store) Panelists(ctx context.Context, panel domain.Conversation, sparkIDs []string) ([]Conversation, error) {
	panelists := make([]Conversation, len(sparkIDs))
	var missing []int
	_, err := s.resolve(ctx, nil, func(rows *snapshot) {
		missing = missing[:0]
		for i, sparkID := range sparkIDs {
			if found := rows.conversation(panel.AccountID, panelistID(panel.ID, sparkID)); found != nil {
				panelists[i] = *found
			} else {
				missing = append(missing, i)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// One write after another, since transactions that check the same row conflict.
	for batch := range slices.Chunk(missing, panelistsPerWrite) {
		var ops []table.Op
		for _, i := range batch {
			panelist, now := &panelists[i], s.Now()
			*panelist = Conversation{isSharded: true, Conversation: domain.Conversation{
				ID: panelistID(panel.ID, sparkIDs[i]), AccountID: panel.AccountID, Kind: domain.KindPanelist,
				SparkID: sparkIDs[i], CreatedAt: now, UpdatedAt: now,
			}}
			root := panelist.item()
			panelist.rev = root.Rev
			ops = append(ops, table.Put(root).IfAbsent(), putPointer(panelistsOf(panel.AccountID, panel.ID).key(panelist.ID)))
		}
		if err := s.writeInPanel(ctx, panel, ops); err != nil {
			return nil, err
		}
	}
	return panelists, nil
}

// writeInPanel applies ops on condition that a panel still exists.
func (s *Store) writeInPanel(ctx context.Context, panel domain.Conversation, ops []table.Op) error {
	ops = append(ops, table.Check(conversationKey(panel.AccountID, panel.ID)).IfExists())
	return retryRaces(ctx, func() error {
		err := s.write(ctx, ops...)
		if errors.Is(err, table.ErrCondition) {
			if gone := s.CheckExists(ctx, panel); gone != nil {
				return gone
			}
		}
		return err
	})
}

// purgePanelists deletes and purges the panelists of a deleted conversation, if it has any.
func (s *Store) purgePanelists(ctx context.Context, accountID, id string) error {
	var group errgroup.Group
	group.SetLimit(parallelPurges)
	for panelist, err := range s.eachID(ctx, panelistsOf(accountID, id)) {
		group.Go(func() error {
			if err != nil {
				return err
			}
			if err := s.DeleteConversation(ctx, accountID, panelist); err != nil {
				return err
			}
			// Its objects go with the panel's.
			return s.deletePartitions(ctx, conversationPartition(accountID, panelist))
		})
	}
	return group.Wait()
}
