package chats

import (
	"context"
	"iter"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"parley/shared/telemetry"
)

// parallelItems is how many chats or uploads of an export are read at once.
const parallelItems = 16

// lazy is a list that is read while it is written, so that it may have any size.
// Its function gives each item to emit.
type lazy[T any] func(emit func(T) error) error

// Forms implements api.Union.
func (lazy[T]) Forms() []reflect.Type { return []reflect.Type{reflect.TypeFor[[]T]()} }

// MarshalJSONTo implements json.MarshalerTo.
func (l lazy[T]) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	if err := l(func(item T) error { return json.MarshalEncode(encoder, item) }); err != nil {
		return err
	}
	return encoder.WriteToken(jsontext.EndArray)
}

// lazily converts the items of a sequence. Those for which convert gives nil are left out.
func lazily[From, To any](items iter.Seq2[From, error], convert func(From) (*To, error)) lazy[To] {
	return func(emit func(To) error) error {
		for item, err := range items {
			var converted *To
			if err == nil {
				converted, err = convert(item)
			}
			if err == nil && converted != nil {
				err = emit(*converted)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// inBatches is lazily for a convert that waits: it runs for several items at once.
func inBatches[From, To any](items iter.Seq2[From, error], convert func(From) (*To, error)) lazy[To] {
	return func(emit func(To) error) error {
		var batch []From
		flush := func() error {
			converted := make([]*To, len(batch))
			var group errgroup.Group
			for i, item := range batch {
				group.Go(telemetry.Recovering(func() (err error) {
					converted[i], err = convert(item)
					return err
				}))
			}
			err := group.Wait()
			for _, item := range converted {
				if err == nil && item != nil {
					err = emit(*item)
				}
			}
			batch = nil
			return err
		}
		for item, err := range items {
			if batch = append(batch, item); err == nil && len(batch) == parallelItems {
				err = flush()
			}
			if err != nil {
				return err
			}
		}
		return flush()
	}
}

// started begins to read the list now, and stays one item ahead of its writer.
// The reading ends with ctx, if the list is never written.
func (l lazy[T]) started(ctx context.Context) lazy[T] {
	items := make(chan T)
	var reading errgroup.Group
	reading.Go(telemetry.Recovering(func() error {
		defer close(items)
		return l(func(item T) error {
			select {
			case items <- item:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}))
	return func(emit func(T) error) error {
		for item := range items {
			if err := emit(item); err != nil {
				return err
			}
		}
		return reading.Wait()
	}
}
