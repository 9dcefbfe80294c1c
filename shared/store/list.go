package store

import (
	"context"
	"iter"
	"strings"

	"parley/shared/domain"
	"parley/shared/table"
)

// maxPositionBytes is more than any position of ours, and far below a sort key's limit.
const maxPositionBytes = 256

// each yields every item of a query, reading it a page of query.Limit at a time.
func (s *Store) each(ctx context.Context, query table.Query) iter.Seq2[table.Item, error] {
	return func(yield func(table.Item, error) bool) {
		for query := query; ; {
			page, err := s.table.Query(ctx, query)
			if err != nil {
				yield(table.Item{}, domain.StorageFailed(err))
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if !page.More || len(page.Items) == 0 {
				return
			}
			query.After = page.Items[len(page.Items)-1].Sort
		}
	}
}

// mapEach converts the items of a sequence, and ends at the first error.
func mapEach[From, To any](items iter.Seq2[From, error], one func(From) (To, error)) iter.Seq2[To, error] {
	return func(yield func(To, error) bool) {
		for item, err := range items {
			var converted To
			if err == nil {
				converted, err = one(item)
			}
			if !yield(converted, err) || err != nil {
				return
			}
		}
	}
}

// forEach calls visit with each item of a sequence, until either fails.
func forEach[T any](items iter.Seq2[T, error], visit func(T) error) error {
	for item, err := range items {
		if err == nil {
			err = visit(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// collect reads a sequence to its end, and converts its items.
func collect[From, To any](items iter.Seq2[From, error], one func(From) To) ([]To, error) {
	var all []To
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, one(item))
	}
	return all, nil
}

// eachRow yields every row of a query.
func eachRow[Row any](ctx context.Context, s *Store, query table.Query) iter.Seq2[Row, error] {
	return mapEach(s.each(ctx, query), func(item table.Item) (Row, error) { return decodeBytes[Row](item.Data) })
}

// eachID yields the ids that end the sort keys of a span of pointers.
func (s *Store) eachID(ctx context.Context, pointers span) iter.Seq2[string, error] {
	return mapEach(s.each(ctx, pointers.query()), func(item table.Item) (string, error) { return pointers.rest(item), nil })
}

// pageWhere reads part of a span from its last key to its first. pick converts a row, or
// leaves it out. It reads pageSize rows at a time, or for zero as many as fit.
func pageWhere[Thing any](
	ctx context.Context, s *Store, rows span, request domain.PageRequest, pageSize int, pick func(table.Item) (Thing, bool, error),
) (domain.Page[Thing], error) {
	var page domain.Page[Thing]
	query := rows.query()
	query.Descending, query.Limit = true, pageSize
	if request.After != "" {
		if err := checkPosition(request.After); err != nil {
			return page, err
		}
		query.After = rows.prefix + request.After
	}
	var last string
	for item, err := range s.each(ctx, query) {
		if err != nil {
			return page, err
		}
		switch thing, isPicked, err := pick(item); {
		case err != nil:
			return page, err
		case !isPicked:
		case len(page.Items) == request.Limit:
			page.Next = last
			return page, nil
		default:
			page.Items, last = append(page.Items, thing), rows.rest(item)
		}
	}
	return page, nil
}

func checkPosition(text string) error {
	if len(text) > maxPositionBytes || strings.ContainsFunc(text, func(char rune) bool { return char < ' ' || char > '~' }) {
		return domain.Invalidf("cursor is not one that this list gave")
	}
	return nil
}

// pageOf reads part of a span whose rows hold the things themselves.
func pageOf[Row, Thing any](ctx context.Context, s *Store, rows span, request domain.PageRequest, convert func(Row) Thing) (domain.Page[Thing], error) {
	// One more than the limit tells whether the list goes on.
	return pageWhere(ctx, s, rows, request, request.Limit+1, func(item table.Item) (Thing, bool, error) {
		row, err := decodeBytes[Row](item.Data)
		return convert(row), true, err
	})
}

// pageOfIDs reads part of a span of pointers whose sort keys end in ids.
func (s *Store) pageOfIDs(ctx context.Context, rows span, request domain.PageRequest) (domain.Page[string], error) {
	return pageWhere(ctx, s, rows, request, request.Limit+1, func(item table.Item) (string, bool, error) { return rows.rest(item), true, nil })
}

// pageOfRows reads part of a span of pointers, and then the rows that they point to.
func pageOfRows[Row, Thing any](
	ctx context.Context, s *Store, pointers span, request domain.PageRequest,
	keyOf func(id string) table.Key, convert func(Row) Thing,
) (domain.Page[Thing], error) {
	ids, err := s.pageOfIDs(ctx, pointers, request)
	if err != nil {
		return domain.Page[Thing]{}, err
	}
	rows, err := getRows[Row](ctx, s, ids.Items, keyOf)
	page := domain.Page[Thing]{Next: ids.Next}
	for _, row := range rows {
		if row != nil {
			page.Items = append(page.Items, convert(*row))
		}
	}
	return page, err
}
