package store

import (
	"context"

	"parley/shared/domain"
	"parley/shared/table"
)

// Items lists a spark's items, the newest first.
func (s *Store) Items(ctx context.Context, sparkID string, filter domain.ItemFilter, request domain.PageRequest) (domain.Page[domain.KnowledgeItem], error) {
	pageSize := request.Limit + 1
	if filter != (domain.ItemFilter{}) {
		pageSize = 0
	}
	return pageWhere(ctx, s, knowledgeItems(sparkID), request, pageSize, func(item table.Item) (domain.KnowledgeItem, bool, error) {
		row, err := decodeBytes[itemRow](item.Data)
		return domain.KnowledgeItem(row), filter.Matches(domain.KnowledgeItem(row)), err
	})
}

// AllItems reads every item of a spark.
func (s *Store) AllItems(ctx context.Context, sparkID string) ([]domain.KnowledgeItem, error) {
	return collect(eachRow[itemRow](ctx, s, knowledgeItems(sparkID).query()), func(row itemRow) domain.KnowledgeItem { return domain.KnowledgeItem(row) })
}
