package knowledge_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/knowledge"
	"parley/shared/search"
)

func fact(number int) string { return fmt.Sprintf("Locker%d holds parcel%d.", number, number) }

func TestAFileIsCitedByPageAndTitle(t *testing.T) {
	f := newFixture(t)
	f.read = func() (extract.Document, error) {
		return extract.Document{Pages: []extract.Page{{Number: 1, Text: "Contents"}, {Number: 2, Text: "Descale the kettle monthly."}}}, nil
	}
	id := f.add(knowledge.Source{Path: "uploads/manual.pdf"})
	assert.Equal(t, domain.ItemPending, f.item(id).Status)
	f.work()
	assert.Equal(t, 2, f.item(id).Passages)

	citations, err := f.service.Search(t.Context(), f.pass(), "descaling", nil, 1)
	require.NoError(t, err)
	require.Len(t, citations, 1)
	assert.Equal(t, domain.Citation{
		ID: id + "-2", DisplaySource: "Spark knowledge", Similarity: citations[0].Similarity,
		Text: "Descale the kettle monthly.", ItemID: id, Title: "manual.pdf", Page: 2,
	}, citations[0])
}

func TestADeletedItemIsHiddenAtOnceAndThenErased(t *testing.T) {
	f := newFixture(t)
	var ids []string
	for number := range 8 {
		ids = append(ids, f.learn(fact(number)))
	}
	require.Contains(t, f.find("locker2"), fact(2))

	require.NoError(t, f.service.Delete(t.Context(), f.pass(), ids[2]))
	assert.NotContains(t, f.find("locker2"), fact(2))
	require.True(t, f.bucketHolds(fact(2)))
	f.work()
	assert.NotContains(t, f.find("locker2"), fact(2))
	assert.False(t, f.bucketHolds(fact(2)))
	assert.Contains(t, f.find("locker3"), fact(3))
	assert.Empty(t, f.manifest().Deleted)
	assert.Equal(t, 7, f.manifest().Passages)
}

func TestAReaderFollowsAMergeThatRemovedItsSegments(t *testing.T) {
	f := newFixture(t)
	f.learn(fact(0))
	before, err := f.pass().Spark()
	require.NoError(t, err)
	first := f.manifest().Segments[0]
	for number := range 5 {
		f.learn(fact(number + 1))
	}
	require.NotContains(t, f.objects, first.Key)
	citations, err := f.searcher.Search(t.Context(), knowledge.Reader{Spark: before}, search.Query{Text: "locker0"}, 5)
	require.NoError(t, err)
	assert.Equal(t, fact(0), citations[0].Text)
}

func TestJobsThatRaceAndRepeatIndexEachItemOnce(t *testing.T) {
	const items = 20
	f := newFixture(t)
	var doomed []string
	for number := range items / 2 {
		doomed = append(doomed, f.learn(fact(100+number)))
	}
	for number := range items {
		f.add(knowledge.Source{Text: fact(number)})
	}
	jobs, pass := slices.Repeat(f.jobs, 2), f.pass()
	var workers sync.WaitGroup
	for _, job := range jobs {
		// A job that loses too many races fails, and the queue brings it again.
		workers.Go(func() { _ = f.worker.Ingest(t.Context(), job) })
	}
	for _, id := range doomed {
		err := f.service.Delete(t.Context(), pass, id)
		for domain.HasCode(err, domain.CodeConflict) {
			err = f.service.Delete(t.Context(), pass, id)
		}
		assert.NoError(t, err)
	}
	workers.Wait()
	f.work()

	for number := range items {
		assert.Equal(t, fact(number), f.find(fmt.Sprint("locker", number))[0])
		assert.False(t, f.bucketHolds(fact(100+number)))
	}
	assert.Equal(t, items, f.manifest().Passages)
	assert.Len(t, f.segmentKeys(), len(f.manifest().Segments))
}

func TestManySmallItemsMakeFewSegments(t *testing.T) {
	f := newFixture(t)
	for number := range 150 {
		f.learn(fact(number))
		require.LessOrEqual(t, len(f.manifest().Segments), 12)
	}
	assert.Len(t, f.segmentKeys(), len(f.manifest().Segments))
	assert.Contains(t, f.find("locker7"), fact(7))
}

func TestAnExternalIDKeepsItsLatestReadyItem(t *testing.T) {
	f := newFixture(t)
	price := func(text string) string { return f.add(knowledge.Source{Text: text, ExternalID: "prices"}) }
	price("Tea costs two.")
	f.work()
	price("Tea costs three.")
	latest := price("Tea costs four.")
	assert.Equal(t, []string{"Tea costs two."}, f.find("tea"))

	slices.Reverse(f.jobs)
	f.work()
	page, err := f.service.List(t.Context(), f.pass(), domain.ItemFilter{}, domain.PageRequest{Limit: 10})
	require.NoError(t, err)
	assert.Equal(t, []domain.KnowledgeItem{f.item(latest)}, page.Items)
	assert.False(t, f.bucketHolds("two") || f.bucketHolds("three"))

	f.read = func() (extract.Document, error) { return extract.Document{}, nil }
	empty := f.add(knowledge.Source{Path: "prices.txt", ExternalID: "prices"})
	f.work()
	assert.Equal(t, "The item has no text", f.item(empty).Error)
	assert.Equal(t, []string{"Tea costs four."}, f.find("tea"))

	require.NoError(t, f.service.Delete(t.Context(), f.pass(), latest))
	price("Tea costs five.")
	f.work()
	assert.Equal(t, []string{"Tea costs five."}, f.find("tea"))
}

func TestOnlyATransientFailureIsTriedAgain(t *testing.T) {
	cases := []struct {
		failure  error
		times    int
		status   domain.ItemStatus
		attempts int
		cause    string
	}{
		{errOutage, 2, domain.ItemReady, 3, ""},
		{errOutage, 99, domain.ItemFailed, 4, "Internal server error"},
		{extract.Unavailable(errOutage), 12, domain.ItemReady, 1, ""},
		{domain.StorageFailed(errOutage), 12, domain.ItemReady, 1, ""},
		{domain.Invalidf("The PDF is locked"), 1, domain.ItemFailed, 1, "The PDF is locked"},
		{domain.NotFound("Upload"), 1, domain.ItemFailed, 1, "Upload not found"},
	}
	f := newFixture(t)
	for _, c := range cases {
		f.read = func() (extract.Document, error) {
			if c.times--; c.times >= 0 {
				return extract.Document{}, c.failure
			}
			return extract.Document{Pages: []extract.Page{{Text: fact(1)}}}, nil
		}
		id := f.add(knowledge.Source{Path: "notes.pdf"})
		f.work()
		item := f.item(id)
		assert.Equal(t, []any{c.status, c.attempts, c.cause}, []any{item.Status, item.Attempts, item.Error})
	}
}

func TestAPendingItemSaysWhyItsLastAttemptFailed(t *testing.T) {
	f := newFixture(t)
	var id string
	var causes []string
	f.read = func() (extract.Document, error) {
		causes = append(causes, f.item(id).Error)
		return extract.Document{}, context.DeadlineExceeded
	}
	id = f.add(knowledge.Source{Path: "notes.pdf"})
	f.work()
	assert.Equal(t, []string{"", "The item could not be read in time"}, causes[:2])
}

func TestAnItemThatKillsItsWorkerEndsAsFailed(t *testing.T) {
	f := newFixture(t)
	f.read = func() (extract.Document, error) { panic("out of memory") }
	id := f.add(knowledge.Source{Path: "huge.pdf"})
	for range 4 {
		require.Panics(t, func() { _ = f.worker.Ingest(t.Context(), f.jobs[0]) })
	}
	f.work()
	assert.Equal(t, domain.ItemFailed, f.item(id).Status)
}

func TestAnAbandonedSegmentIsRemovedInTime(t *testing.T) {
	f := newFixture(t)
	f.add(knowledge.Source{Text: fact(0)})
	f.afterPut = func() error { return errOutage }
	f.work()
	require.Len(t, f.segmentKeys(), 2)
	f.skew = time.Hour
	f.learn(fact(1))
	assert.Len(t, f.segmentKeys(), 2)
	assert.Contains(t, f.find("locker0"), fact(0))
}

func TestADeletionDuringIngestionWins(t *testing.T) {
	f := newFixture(t)
	id := f.add(knowledge.Source{Text: fact(0)})
	f.afterPut = func() error { return f.service.Delete(t.Context(), f.pass(), id) }
	f.work()
	assert.Empty(t, f.objects)
	assert.Zero(t, f.manifest().Passages)

	f.add(knowledge.Source{Text: fact(1)})
	late := f.jobs[0]
	f.afterPut = func() error {
		require.NoError(t, f.store.DeleteSpark(t.Context(), f.sparkID))
		objects := f.objects
		f.objects = map[string][]byte{}
		defer func() { f.objects = objects }() // as if they landed after the purge
		return f.store.PurgeSpark(t.Context(), f.sparkID)
	}
	f.work()
	require.NoError(t, f.worker.Ingest(t.Context(), late))
	assert.Empty(t, f.objects)
	assert.Zero(t, f.manifest())
}

func TestAnItemThatCannotBeQueuedIsRefusedWhole(t *testing.T) {
	f := newFixture(t)
	f.sendErr = errOutage
	_, err := f.service.Add(t.Context(), f.pass(), knowledge.Source{Text: fact(0)})
	assert.True(t, domain.HasCode(err, domain.CodeUnavailable), err)
	assert.Empty(t, f.items())
	assert.Empty(t, f.objects)
}

func TestAnItemWhoseTextCannotBeStoredIsRefusedWhole(t *testing.T) {
	f := newFixture(t)
	f.afterPut = func() error { return errOutage }
	_, err := f.service.Add(t.Context(), f.pass(), knowledge.Source{Text: fact(0)})
	assert.True(t, domain.HasCode(err, domain.CodeUnavailable), err)
	assert.Empty(t, f.items())
	f.workLater()
	assert.Empty(t, f.objects)
}

func TestAnItemIsSettledThoughItsFunctionDiesBeforeQueueingIt(t *testing.T) {
	f := newFixture(t)
	addAndDie := func(text string) {
		f.afterPut = func() error { panic("killed") }
		require.Panics(t, func() { f.add(knowledge.Source{Text: text}) })
	}
	addAndDie(fact(0))
	clear(f.objects) // as if it died before the text was stored
	addAndDie(fact(1))
	f.workLater()

	outcomes := map[domain.ItemStatus]string{}
	for _, item := range f.items() {
		outcomes[item.Status] = item.Error
	}
	assert.Equal(t, map[domain.ItemStatus]string{domain.ItemFailed: "The item's text was not stored; add it again", domain.ItemReady: ""}, outcomes)
	assert.Equal(t, []string{fact(1)}, f.find("locker1"))
}

func TestAnItemWhoseJobsAreDeadLettersShowsAsFailedUntilTheyAreSentBack(t *testing.T) {
	f := newFixture(t)
	id := f.add(knowledge.Source{Text: fact(0)})
	f.skew = 3 * time.Hour
	assert.Equal(t, domain.ItemPending, f.item(id).Status)
	f.skew = 7 * time.Hour
	assert.Equal(t, domain.ItemFailed, f.item(id).Status)
	assert.Contains(t, f.items()[0].Error, "add it again")

	f.workLater()
	assert.Equal(t, domain.ItemReady, f.item(id).Status)
	assert.Equal(t, []string{fact(0)}, f.find("locker0"))
}

func TestASparkHoldsNoMoreThanItsLimit(t *testing.T) {
	f := newFixture(t)
	bulk := f.item(f.add(knowledge.Source{Path: "bulk.txt"}))
	bulk.Passages = domain.MaxPassages - 1
	require.NoError(t, f.store.FinishIngestion(t.Context(), f.sparkID, bulk, nil))

	_, err := f.service.Add(t.Context(), f.pass(), knowledge.Source{Text: strings.Repeat("long ", 500)})
	assert.Contains(t, domain.AsError(err).Message, "at most 100000 passages")
	fits, over := f.add(knowledge.Source{Text: fact(0), ExternalID: "last"}), f.add(knowledge.Source{Text: fact(1)})
	f.work()
	assert.Equal(t, domain.ItemReady, f.item(fits).Status)
	assert.Contains(t, f.item(over).Error, "at most 100000 passages")
	assert.False(t, f.bucketHolds(fact(1)))

	replacement := f.add(knowledge.Source{Text: fact(2), ExternalID: "last"})
	f.work()
	assert.Equal(t, domain.ItemReady, f.item(replacement).Status)
}

func TestVectorsAreFilledInAfterAnOutageOrAChangeOfModel(t *testing.T) {
	f := newFixture(t)
	f.embedder.Down.Store(true)
	f.learn("Car stolen.")
	assert.Len(t, f.find("car"), 1)
	assert.Empty(t, f.jobs)
	f.embedder.Down.Store(false)

	for _, model := range []string{"first", "second"} {
		f.deploy(model)
		assert.Empty(t, f.find("automobile"))
		assert.Empty(t, f.find("automobile"))
		assert.Len(t, f.jobs, 1)
		f.work()
		assert.Equal(t, []string{"Car stolen."}, f.find("automobile"))
		assert.Len(t, f.segmentKeys(), 1)
	}
}
