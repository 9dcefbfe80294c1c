package attachment

import (
	"context"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"parley/shared/blob/disk"
	"parley/shared/config"
	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/fetch"
	"parley/shared/llm"
	"parley/shared/metering"
	"parley/shared/queue"
	"parley/shared/store"
	"parley/shared/table/bolt"
)

const (
	testPrefix = "accounts/ann/conversations/one/"
	pngStart   = "\x89PNG\r\n\x1a\n"
)

// rig is the service on a real table and bucket, with a web site whose files a
// test sets. It stands in for the extractor, the vision model and the queue.
type rig struct {
	*Service
	t       *testing.T
	uploads *Uploads
	models  *metering.Models
	meter   *metering.Meter
	folder  string
	siteURL string

	skew        atomic.Int64
	fetches     atomic.Int64
	extractions atomic.Int64
	looks       atomic.Int64
	files       sync.Map
	onExtract   func(extract.File)
	jobs        []queue.Job
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, folder: t.TempDir()}
	rows, err := bolt.Open(filepath.Join(t.TempDir(), "table"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, rows.Close()) })
	bucket, err := disk.Open(r.folder)
	require.NoError(t, err)
	site := httptest.NewServer(r)
	t.Cleanup(site.Close)
	r.siteURL = site.URL
	bucket.SetBaseURL(site.URL) // links are signed here, and never followed

	settings := config.Settings{FetchAllow: []string{site.Listener.Addr().String()}}
	router, err := llm.NewRouter(settings, map[string]llm.Provider{domain.Anthropic: r})
	require.NoError(t, err)
	logger := slog.New(slog.DiscardHandler)
	data := store.New(rows, bucket, func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) })
	r.Service = New(data, bucket, fetch.New(settings), r, logger, Limits{Time: DefaultTimeLimit, HeldBytes: DefaultHeldBytes, CacheBytes: DefaultCacheBytes})
	r.uploads = NewUploads(data, bucket, r)
	r.models = metering.NewModels(router, data, logger)
	r.meter = r.models.Deferred(domain.Caller{Account: domain.Account{ID: "ann"}})
	t.Cleanup(r.meter.Wait)
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.fetches.Add(1)
	content, found := r.files.Load(request.URL.Path)
	switch {
	case request.URL.Path == "/silent":
		<-request.Context().Done()
	case request.URL.Path == "/dripping":
		_, _ = w.Write(make([]byte, 2*fetch.SmallBytes))
		<-request.Context().Done()
	case !found:
		http.NotFound(w, request)
	default:
		http.ServeContent(w, request, "", time.Time{}, strings.NewReader(content.(string)))
	}
}

// Extract reads a toy format: a PNG's signature starts an image, "|" parts
// pages, and a page that starts with "scan:" is in pixels.
func (r *rig) Extract(_ context.Context, file extract.File) (extract.Document, error) {
	r.extractions.Add(1)
	if r.onExtract != nil {
		r.onExtract(file)
	}
	text := string(file.Bytes)
	switch {
	case text == "locked":
		return extract.Document{}, domain.Invalidf("The file is locked")
	case strings.HasPrefix(text, pngStart):
		return extract.Document{MediaType: "image/png", Picture: &extract.Picture{MediaType: "image/png", Bytes: file.Bytes}}, nil
	case !strings.Contains(text, "|"):
		return extract.Document{MediaType: "text/plain", Pages: []extract.Page{{Text: text}}}, nil
	}
	document := extract.Document{MediaType: "application/pdf"}
	for i, text := range strings.Split(text, "|") {
		page := extract.Page{Number: i + 1, Text: text}
		if pixels, isScan := strings.CutPrefix(text, "scan:"); isScan {
			page.Text, page.Scan = "", &extract.Picture{MediaType: "image/png", Bytes: []byte(pixels)}
		}
		document.Pages = append(document.Pages, page)
	}
	return document, nil
}

// Generate reads a picture's bytes as its words, but for those that name a failure.
func (r *rig) Generate(ctx context.Context, request llm.Request) (llm.Response, error) {
	r.looks.Add(1)
	words := strings.TrimPrefix(string(request.Messages[0].Parts[0].Image.Bytes), pngStart)
	switch words {
	case "blurred":
		return llm.Response{}, domain.Errorf(domain.CodeProviderRefused, "The model refused the image")
	case "down":
		return llm.Response{}, domain.Errorf(domain.CodeProviderFailed, "The provider is down")
	case "filtered":
		return llm.Response{Finish: domain.FinishFiltered}, nil
	case "fatal":
		panic("a vendor's SDK broke")
	case "slow":
		<-ctx.Done()
		return llm.Response{}, llm.Unreachable(ctx.Err())
	}
	return llm.Response{Message: domain.TextMessage(domain.RoleAssistant, "seen "+words), Finish: domain.FinishStop}, nil
}

func (r *rig) Send(_ context.Context, _ queue.Name, job queue.Job, _ time.Duration) error {
	r.jobs = append(r.jobs, job)
	return nil
}

// host puts a file on the site.
func (r *rig) host(name, content string) domain.FileRef {
	r.files.Store("/"+name, content)
	return r.link(name)
}

func (r *rig) link(name string) domain.FileRef { return domain.FileRef{URL: r.siteURL + "/" + name} }

func callerOf(accountID string) domain.Caller {
	return domain.Caller{Account: domain.Account{ID: accountID}}
}

// upload makes one of Ann's uploads and writes its bytes.
func (r *rig) upload(path, endUserID, content string) domain.Upload {
	ticket, err := r.uploads.Create(r.t.Context(), callerOf("ann"), domain.Upload{
		Name: "notes.txt", Size: int64(len(content)), Path: path, EndUserID: endUserID,
	})
	require.NoError(r.t, err)
	require.NoError(r.t, r.bucket.Put(r.t.Context(), store.UploadKey("ann", ticket.Upload.ID), []byte(content)))
	return ticket.Upload
}

func attached(refs ...domain.FileRef) []domain.Attachment {
	var files []domain.Attachment
	for _, ref := range refs {
		files = append(files, domain.Attachment{Ref: ref})
	}
	return files
}

func (r *rig) keep(refs ...domain.FileRef) []domain.Attachment {
	files := attached(refs...)
	require.NoError(r.t, r.Load(r.t.Context(), r.meter, Scope{ConversationID: "one"}, []domain.Message{{Attachments: files}}))
	return files
}

func (r *rig) text(file domain.Attachment) string {
	text, err := r.Text(r.t.Context(), file)
	require.NoError(r.t, err)
	return text
}

// objects counts the accounts' objects in the bucket.
func (r *rig) objects() int {
	count := 0
	require.NoError(r.t, filepath.WalkDir(r.folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(path, "accounts") {
			count++
		}
		return err
	}))
	return count
}
