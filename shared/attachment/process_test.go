package attachment

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/fetch"
)

func TestAConversationStoresTheBytesAndTheTextAndDeleteRemovesThem(t *testing.T) {
	r := newRig(t)

	files := r.keep(r.host("report.pdf", "first| |scan:third"), r.host("photo.png", pngStart+"a cat"), r.host("blank.txt", " \n"))

	r.cache = newCache(DefaultCacheBytes)
	assert.Equal(t, "[Page 1]\n\nfirst\n\n[Page 3]\n\nseen third", r.text(files[0]))
	assert.Equal(t, "seen a cat", r.text(files[1]))
	assert.Equal(t, emptyText, r.text(files[2]))
	source, err := r.bucket.Get(t.Context(), files[0].SourceKey)
	require.NoError(t, err)
	assert.Equal(t, "first| |scan:third", string(source))
	assert.True(t, strings.HasPrefix(files[0].SourceKey, testPrefix))
	picture, err := r.Picture(t.Context(), files[1])
	require.NoError(t, err)
	assert.Equal(t, domain.ImageData{MediaType: "image/png", Bytes: []byte(pngStart + "a cat")}, picture)
	assert.EqualValues(t, 2, r.looks.Load())

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	r.Delete(ended, files)
	assert.Zero(t, r.objects())
	assert.Equal(t, FailureText, r.text(files[0]), "a lost object breaks no turn")
}

func TestAFailureHasItsCauseAndTheSpecsText(t *testing.T) {
	r := newRig(t)
	_, err := r.uploads.Create(t.Context(), callerOf("ann"), domain.Upload{Name: "a", Size: 1, Path: "unsent"})
	require.NoError(t, err)

	files := r.keep(
		r.host("a", "locked"), r.link("missing"), domain.FileRef{Path: "unknown"}, domain.FileRef{Path: "unsent"},
		r.host("b", "scan:blurred|scan:blurred"),
	)

	for i, cause := range []string{"locked", "404", "No upload", "PUT them", "scanned pages could not be transcribed"} {
		assert.Equal(t, domain.AttachmentFailed, files[i].Status)
		assert.Contains(t, files[i].Error, cause)
		assert.Equal(t, "[Processing failed - file uploaded but analysis unavailable]", r.text(files[i]))
	}
	assert.NotEmpty(t, files[0].SourceKey, "the history still links to a file that could not be read")
}

func TestWhatWasReadInTimeIsKept(t *testing.T) {
	r := newRig(t)
	r.timeLimit = 2 * time.Second

	files := r.keep(r.link("silent"), r.host("a", "scan:slow|scan:slow"), r.host("b", "typed|scan:slow"), r.host("c", pngStart+"slow"))

	for _, file := range files[:2] {
		assert.Equal(t, domain.AttachmentTimeout, file.Status)
		assert.Equal(t, "[Processing timeout - file may be too large]", r.text(file))
	}
	assert.Equal(t, "[Page 1]\n\ntyped\n\n[Page 2]\n\n"+unreadScan, r.text(files[2]))
	assert.Equal(t, domain.AttachmentOK, files[3].Status)
	assert.NotEmpty(t, files[3].ImageKey)
}

func TestAFailedTranscriptionCostsOnlyItsOwnWords(t *testing.T) {
	r := newRig(t)
	image := r.host("photo.png", pngStart+"blurred")

	files := r.keep(r.host("scan.pdf", "scan:one|scan:blurred|scan:three"), image)

	assert.Equal(t, "[Page 1]\n\nseen one\n\n[Page 2]\n\n"+unreadScan+"\n\n[Page 3]\n\nseen three", r.text(files[0]))
	assert.Equal(t, unreadImage, r.text(files[1]))
	assert.NotEmpty(t, files[1].ImageKey)
	_, err := r.Read(t.Context(), r.meter, image)
	assert.Contains(t, domain.AsError(err).Message, "The image could not be transcribed", "Read has only words to give")
}

func TestAPanicOverOneScanCostsOnlyThatPage(t *testing.T) {
	r := newRig(t)
	text := r.text(r.keep(r.host("a.pdf", "typed|scan:fatal"))[0])
	assert.Contains(t, text, "typed")
	assert.Contains(t, text, unreadScan)
}

// watchedBucket calls onPut before each write.
type watchedBucket struct {
	blob.Bucket
	onPut func()
}

func (b watchedBucket) Put(ctx context.Context, key string, data []byte) error {
	b.onPut()
	return b.Bucket.Put(ctx, key, data)
}

func TestALargeFileCountsAgainstMemoryUntilItsTextIsStored(t *testing.T) {
	r := newRig(t)
	r.bucket = watchedBucket{r.bucket, func() { assert.False(t, r.memory.TryAcquire(DefaultHeldBytes)) }}
	assert.Equal(t, domain.AttachmentOK, r.keep(r.host("large", strings.Repeat("a", 2*fetch.SmallBytes)))[0].Status)
}

func TestReadKeepsNothing(t *testing.T) {
	r := newRig(t)

	document, err := r.Read(t.Context(), r.meter, r.host("a.pdf", "typed|scan:drawn"))

	require.NoError(t, err)
	assert.Equal(t, []extract.Page{{Number: 1, Text: "typed"}, {Number: 2, Text: "seen drawn"}}, document.Pages)
	assert.Zero(t, r.objects())
}

func TestFilesAreReadInParallel(t *testing.T) {
	r := newRig(t)
	var arrived sync.WaitGroup
	arrived.Add(MaxFiles)
	r.onExtract = func(extract.File) {
		arrived.Done()
		arrived.Wait()
	}

	var refs []domain.FileRef
	for i := range MaxFiles {
		refs = append(refs, r.host(strconv.Itoa(i)+"/a.txt", "text"))
	}

	files := r.keep(refs...)

	assert.Equal(t, "a (20).txt", files[MaxFiles-1].Name)
	assert.Equal(t, "text", r.text(files[MaxFiles-1]))
}

func TestLargeFilesWaitForMemoryAndGiveItBack(t *testing.T) {
	r := newRig(t)
	const size = 2 * fetch.SmallBytes
	r.memory = semaphore.NewWeighted(2 * size)
	var held atomic.Int64
	r.onExtract = func(extract.File) {
		assert.LessOrEqual(t, held.Add(1), int64(2))
		time.Sleep(50 * time.Millisecond)
		held.Add(-1)
	}
	content := strings.Repeat(" ", size)
	var refs []domain.FileRef
	for _, name := range []string{"a", "b", "c"} {
		refs = append(refs, r.host(name, content), domain.FileRef{Path: r.upload(name, "", content).Path})
	}

	for _, file := range r.keep(refs...) {
		assert.Equal(t, domain.AttachmentOK, file.Status)
	}

	assert.True(t, r.memory.TryAcquire(2*size))
}

func TestADataURLIsReadAndNotKept(t *testing.T) {
	r := newRig(t)

	file := r.keep(domain.FileRef{URL: "data:text/plain;base64,aGVsbG8="})[0]

	assert.Equal(t, "hello", r.text(file))
	assert.Equal(t, domain.FileRef{}, file.Ref)
	assert.Equal(t, "file", file.Name)
}

func TestTheCallersCharsetOutranksTheServers(t *testing.T) {
	r := newRig(t)
	var declared string
	r.onExtract = func(file extract.File) { declared = file.ContentType }
	ref := r.host("a.csv", "a,b")
	ref.Type = "text/csv; charset=euc-kr"

	r.keep(ref)

	assert.Equal(t, ref.Type, declared)
}

func TestAFileThatIsNamedManyTimesIsReadAndStoredOnce(t *testing.T) {
	r := newRig(t)
	pair := []domain.FileRef{r.host("a.txt", "linked"), {Path: r.upload("b.txt", "", "uploaded").Path}}
	before := r.objects()

	files := r.keep(slices.Repeat(pair, MaxFiles/2)...)

	assert.EqualValues(t, 2, r.extractions.Load())
	assert.Equal(t, before+4, r.objects(), "the bytes and the text of each")
	assert.Equal(t, "b (10).txt", files[MaxFiles-1].Name)
	assert.Equal(t, "uploaded", r.text(files[MaxFiles-1]))
}

// throttledExtractor refuses one text, as a function that is over its concurrency does.
type throttledExtractor struct{ extract.Extractor }

func (e throttledExtractor) Extract(ctx context.Context, file extract.File) (extract.Document, error) {
	if string(file.Bytes) == "throttled" {
		return extract.Document{}, domain.Errorf(domain.CodeUnavailable, "Try again")
	}
	return e.Extractor.Extract(ctx, file)
}

func TestATransientFaultFailsTheTurnAndLeavesNothing(t *testing.T) {
	r := newRig(t)
	r.extractor = throttledExtractor{r.extractor}

	err := r.Load(t.Context(), r.meter, Scope{ConversationID: "one"}, []domain.Message{says("read", r.host("a", "fine"), r.host("b", "throttled"))})

	assert.True(t, domain.HasCode(err, domain.CodeUnavailable))
	assert.Zero(t, r.objects())
}
