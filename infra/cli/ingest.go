package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/infra/client"
	"parley/shared/api/knowledgeapi"
	"parley/shared/domain"
	"parley/shared/sleep"
)

const (
	// Of the begunItems, parallelItems call the stage, and the rest wait for their first poll.
	parallelItems = 6
	begunItems    = 18
	// Each poll of an item counts against the rate limit, so they grow further apart.
	firstPoll   = 100 * time.Millisecond
	slowestPoll = 4 * time.Second
	// longestIngestion is past the worker's last attempt.
	longestIngestion = 30 * time.Minute
)

// itemError is the failure of one item, which does not stop the others.
type itemError struct{ error }

// batch is the changes to one spark's knowledge, while they are being made.
type batch struct {
	*app
	spark string
	bars  *progress
	// slots has an element for each item that is calling the stage.
	slots chan struct{}
}

// applyChanges makes the changes, and records in each what became of it. Deletions,
// which are last, wait for all the rest to succeed, so that a failure loses nothing.
func (a *app) applyChanges(ctx context.Context, spark string, changes []change) error {
	b := batch{app: a, spark: spark, bars: a.startProgress("All items", len(changes)), slots: make(chan struct{}, parallelItems)}
	defer b.bars.stop()
	split := slices.IndexFunc(changes, func(next change) bool { return next.Action == actionDelete })
	if split < 0 {
		split = len(changes)
	}
	if err := b.applyAll(ctx, changes[:split]); err != nil {
		return err
	}
	if !slices.ContainsFunc(changes, func(done change) bool { return done.Error != "" }) {
		return b.applyAll(ctx, changes[split:])
	}
	if split < len(changes) {
		a.notef("Nothing is pruned, as an item failed.")
	}
	for i := split; i < len(changes); i++ {
		changes[i].Action = actionKeep
	}
	return nil
}

func (b batch) applyAll(ctx context.Context, changes []change) error {
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(begunItems)
	for i := range changes {
		group.Go(func() error {
			b.slots <- struct{}{}
			defer func() { <-b.slots }()
			defer b.bars.finishOne()
			err := b.applyOne(working, &changes[i])
			if err == nil {
				return nil
			}
			changes[i].Error = err.Error()
			status := client.StatusOf(err)
			if _, ok := errors.AsType[itemError](err); ok || status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

func (b batch) applyOne(ctx context.Context, change *change) error {
	for _, id := range change.failedBefore {
		if err := b.deleteItem(ctx, id); err != nil {
			return err
		}
	}
	switch change.Action {
	case actionKeep:
		return nil
	case actionDelete:
		return b.deleteItem(ctx, change.ItemID)
	}
	bar := b.bars.add(change.Name, change.source.size)
	defer bar.remove()
	var err error
	change.ItemID, err = b.ingest(ctx, change.source, bar)
	for _, id := range change.superseded {
		if err == nil {
			err = b.deleteItem(ctx, id)
		}
	}
	return err
}

func (b batch) deleteItem(ctx context.Context, id string) error {
	return b.stage.Do(ctx, client.Request{Method: http.MethodDelete, Path: itemPath(b.spark, id)}, nil)
}

type newItem struct {
	details
	Text string `json:"text,omitzero"`
	Link string `json:"link,omitzero"`
	Path string `json:"path,omitzero"`
}

// ingest adds an item and waits until it is ready. Its upload then goes, as the item has its own copy.
func (b batch) ingest(ctx context.Context, from source, bar itemBar) (id string, err error) {
	request := newItem{details: from.details, Text: from.text, Link: from.link}
	if from.open != nil {
		if request.Path, err = b.uploadSource(ctx, from, bar); err != nil {
			return "", err
		}
	}
	item, err := client.Data[knowledgeapi.Item](ctx, b.stage, http.MethodPost, knowledgePath(b.spark), request)
	if err == nil {
		err = cmp.Or(b.yieldSlot(ctx), b.awaitItem(ctx, b.spark, &item))
	}
	if request.Path != "" && item.Status != domain.ItemPending {
		b.deleteUpload(ctx, request.Path)
	}
	if err == nil && item.Status == domain.ItemFailed {
		err = itemError{errors.New(item.Error)}
	}
	return item.ID, err
}

// yieldSlot lets other items be sent while the stage begins to read this one. To poll sooner would spend the rate limit.
func (b batch) yieldSlot(ctx context.Context) error {
	<-b.slots
	defer func() { b.slots <- struct{}{} }()
	return sleep.For(ctx, firstPoll)
}

func (a *app) uploadSource(ctx context.Context, from source, bar itemBar) (string, error) {
	if from.size == 0 {
		return "", itemError{errors.New("the file is empty")}
	}
	file, err := from.open()
	if err != nil {
		return "", itemError{err}
	}
	defer func() { _ = file.Close() }()
	return a.stage.Upload(ctx, client.File{Name: filepath.Base(file.Name()), Size: from.size, Type: from.mediaType}, bar.counting(file))
}

func (a *app) deleteUpload(ctx context.Context, path string) {
	if err := a.stage.DeleteUpload(ctx, path); err != nil && ctx.Err() == nil {
		a.notef("The upload %s remains: %v", path, err)
	}
}

func (a *app) awaitItem(ctx context.Context, spark string, item *knowledgeapi.Item) error {
	deadline := time.Now().Add(longestIngestion)
	for wait := 2 * firstPoll; ; wait = min(2*wait, slowestPoll) {
		current, err := client.Data[knowledgeapi.Item](ctx, a.stage, http.MethodGet, itemPath(spark, item.ID), nil)
		if err != nil {
			return err
		}
		if *item = current; item.Status != domain.ItemPending {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("an item is still pending after %s; is the stage's ingest worker running?", longestIngestion)
		}
		if err := sleep.For(ctx, wait); err != nil {
			return err
		}
	}
}

// showChanges prints result with --json, and otherwise a line for each change
// after the given rows. It fails if the work was cut short, or any change failed.
func (a *app) showChanges(result any, changes []change, cutShort error, rows ...[]string) error {
	if cutShort != nil {
		return fmt.Errorf("%w\nWhat was finished is kept; run the command again to go on", cutShort)
	}
	failed := 0
	for _, change := range changes {
		if change.Error == "" {
			rows = append(rows, []string{change.Action, change.Name})
		} else {
			failed++
			rows = append(rows, []string{"failed", change.Name + ": " + change.Error})
		}
	}
	if err := a.show(result, columns(rows)); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %d items failed", failed, len(changes))
}
