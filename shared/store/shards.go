package store

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/table"
)

// listed is a row of a list, with its place there.
type listed struct {
	position string
	item     table.Item
}

func latestFirst(a, b listed) int { return strings.Compare(b.position, a.position) }

// shardedList reads several spans as one list, from its last position to its first.
type shardedList struct {
	spans []span
	// Positions are at least from and less than before. An empty bound is open.
	from, before string
	// matches is nil when every row does.
	matches func(table.Item) bool
}

// shardCursor is how far one span has been read.
type shardCursor struct {
	span
	before string
	isDone bool
	found  []listed
}

// latest returns the first count rows of a list. It reads all the spans at once,
// and goes on only in those that may still hold one of them.
func (s *Store) latest(ctx context.Context, list shardedList, count int) ([]listed, error) {
	if len(list.spans) == 0 || list.before != "" && list.before <= list.from {
		return nil, nil
	}
	cursors := convert(list.spans, func(rows span) *shardCursor { return &shardCursor{span: rows, before: list.before} })
	var found []listed
	// The rows are spread evenly, so the first round seldom needs a second.
	for pageSize := min(count, 4+2*count/len(cursors)); len(cursors) > 0; pageSize = min(4*pageSize, table.MaxPageBytes) {
		var group errgroup.Group
		for _, cursor := range cursors {
			group.Go(func() error { return s.readShard(ctx, list, cursor, pageSize) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		for _, cursor := range cursors {
			found = append(found, cursor.found...)
		}
		slices.SortFunc(found, latestFirst)
		found = found[:min(count, len(found))]
		cursors = slices.DeleteFunc(cursors, func(cursor *shardCursor) bool {
			return cursor.isDone || len(found) == count && cursor.before <= found[count-1].position
		})
	}
	return found, nil
}

func (s *Store) readShard(ctx context.Context, list shardedList, cursor *shardCursor, pageSize int) error {
	query := cursor.query()
	query.From, query.Descending, query.Limit = cursor.prefix+list.from, true, pageSize
	if cursor.before != "" {
		query.After = cursor.prefix + cursor.before
	}
	page, err := s.table.Query(ctx, query)
	if err != nil {
		return domain.StorageFailed(err)
	}
	cursor.isDone, cursor.found = !page.More || len(page.Items) == 0, nil
	for _, item := range page.Items {
		cursor.before = cursor.rest(item)
		if list.matches == nil || list.matches(item) {
			cursor.found = append(cursor.found, listed{cursor.before, item})
		}
	}
	return nil
}

// readAll runs queries at once, each to its end, and returns their items in the queries' order.
func (s *Store) readAll(ctx context.Context, queries []table.Query) ([]table.Item, error) {
	items := make([][]table.Item, len(queries))
	var group errgroup.Group
	for i, query := range queries {
		group.Go(func() (err error) {
			items[i], err = collect(s.each(ctx, query), func(item table.Item) table.Item { return item })
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(items...), err
}

// pageOfListed cuts rows, of which one more than the limit were asked for, to a page.
func pageOfListed(rows []listed, limit int) domain.Page[listed] {
	if len(rows) <= limit {
		return domain.Page[listed]{Items: rows}
	}
	return domain.Page[listed]{Items: rows[:limit], Next: rows[limit-1].position}
}
