package store

import (
	"context"

	"parley/shared/domain"
)

// Items lists a spark's items, the newest first.
func (s *Store) Items(ctx context.Context, sparkID string, filter domain.ItemFilter, request domain.PageRequest) (domain.Page[domain.KnowledgeItem], error) {
	const filteredRows = 1000
	var page domain.Page[domain.KnowledgeItem]
	reading := request
	if filter != (domain.ItemFilter{}) {
		reading.Limit = filteredRows
	}
	for {
		rows, err := s.page(ctx, knowledgeItems(sparkID), reading)
		if err != nil {
			return page, err
		}
		for _, stored := range rows.Items {
			row, err := decodeBytes[itemRow](stored.Data)
			switch {
			case err != nil:
				return page, err
			case !filter.Matches(domain.KnowledgeItem(row)):
			case len(page.Items) == request.Limit:
				page.Next = page.Items[request.Limit-1].ID
				return page, nil
			default:
				page.Items = append(page.Items, domain.KnowledgeItem(row))
			}
		}
		if reading.After = rows.Next; rows.Next == "" || filter == (domain.ItemFilter{}) {
			page.Next = rows.Next
			return page, nil
		}
	}
}

// AllItems reads every item of a spark.
func (s *Store) AllItems(ctx context.Context, sparkID string) ([]domain.KnowledgeItem, error) {
	return collect(eachRow[itemRow](ctx, s, knowledgeItems(sparkID).query()), func(row itemRow) domain.KnowledgeItem { return domain.KnowledgeItem(row) })
}
