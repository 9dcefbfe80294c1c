package attachment

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"parley/shared/blob"
	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/fetch"
	"parley/shared/metering"
	"parley/shared/store"
)

// Read fetches, extracts and transcribes a file within ctx's deadline, and keeps
// nothing. The document's words are all in its pages' Text: it has no Scan, and
// a web page has no screenshot. A file that outlasts ctx gives an error that
// wraps context.DeadlineExceeded.
func (s *Service) Read(ctx context.Context, meter *metering.Meter, ref domain.FileRef) (extract.Document, error) {
	return s.read(ctx, meter, ref, func(extract.File) error { return nil }, isQuotaExceeded)
}

// ReadKeeping is Read for what is kept for good. It first gives keep the very bytes
// that it will read, and it fails rather than lose a page to the vision model's outage.
func (s *Service) ReadKeeping(ctx context.Context, meter *metering.Meter, ref domain.FileRef, keep func(extract.File) error) (extract.Document, error) {
	return s.read(ctx, meter, ref, keep, isWorthRetrying)
}

// ReadFile is ReadKeeping for bytes that are at hand.
func (s *Service) ReadFile(ctx context.Context, meter *metering.Meter, file extract.File) (extract.Document, error) {
	document, err := s.extractor.Extract(ctx, file)
	if err == nil {
		err = s.transcribe(ctx, meter, &document, isWorthRetrying)
	}
	return document, err
}

func (s *Service) read(
	ctx context.Context, meter *metering.Meter, ref domain.FileRef, keep func(extract.File) error, isFatal func(error) bool,
) (extract.Document, error) {
	source, err := s.open(ctx, meter.AccountID, Scope{}, ref)
	defer source.release()
	if err == nil {
		err = keep(source.file)
	}
	if err != nil {
		return extract.Document{}, err
	}
	document, err := s.parse(ctx, source)
	source.release()
	if err == nil {
		err = s.transcribe(ctx, meter, &document, isFatal)
	}
	if err != nil {
		return extract.Document{}, err
	}
	return document, nil
}

// source is a file as it is now.
type source struct {
	file   extract.File
	page   *fetch.Page   // set if Firecrawl rendered it
	upload *store.Upload // set if it is one

	service   *Service
	accountID string
	// reserved is the file's share of the memory budget.
	reserved int64
}

// release lets go of the file's bytes. It may be called again.
func (src *source) release() {
	src.file.Bytes = nil
	src.service.memory.Release(src.reserved)
	src.reserved = 0
}

// open gets a file's bytes. The caller releases the source, after an error too.
func (s *Service) open(ctx context.Context, accountID string, scope Scope, ref domain.FileRef) (*source, error) {
	src := &source{service: s, accountID: accountID}
	var file fetch.File
	var err error
	switch {
	case ref.Path != "":
		file, src.upload, err = s.openUpload(ctx, accountID, scope, ref.Path, src)
	case fetch.IsData(ref.URL):
		file, err = fetch.DecodeData(ref.URL)
	default:
		var visit fetch.Visit
		visit, err = s.fetcher.Visit(ctx, ref.URL, src)
		file, src.page = visit.File, visit.Page
		if visit.RenderErr != nil {
			s.warn(ctx, "page not rendered", visit.RenderErr)
		}
	}
	src.file = extract.File{
		Bytes:       file.Bytes,
		Name:        fileName(file.Name, ref.Name),
		ContentType: declaredType(file.ContentType, ref.Type),
		URL:         file.URL,
	}
	return src, err
}

// fileName prefers a name with an extension, which helps to tell a table from text.
func fileName(own, given string) string {
	if strings.Contains(own, ".") {
		return own
	}
	return cmp.Or(given, own)
}

// declaredType prefers the caller's word where it gives a charset, the remedy
// for text whose encoding cannot be told, or where the file's own says nothing.
func declaredType(own, given string) string {
	if strings.Contains(strings.ToLower(given), "charset=") || own == "" || strings.HasSuffix(own, "/octet-stream") {
		return cmp.Or(given, own)
	}
	return own
}

func (s *Service) openUpload(ctx context.Context, accountID string, scope Scope, path string, budget fetch.Budget) (fetch.File, *store.Upload, error) {
	upload, err := s.store.UploadAt(ctx, accountID, scope.EndUser.ID, path)
	if err != nil {
		return fetch.File{}, nil, err
	}
	if upload == nil || scope.IsToken && upload.EndUserID != scope.EndUser.ID {
		return fetch.File{}, nil, domain.Errorf(domain.CodeNotFound, "No upload of yours has this path")
	}
	if upload.Size > fetch.SmallBytes {
		if err := budget.ReserveMemory(ctx, upload.Size); err != nil {
			return fetch.File{}, upload, err
		}
	}
	data, err := s.bucket.Get(ctx, store.UploadKey(accountID, upload.ID))
	switch {
	case errors.Is(err, blob.ErrNotFound):
		return fetch.File{}, upload, domain.Errorf(domain.CodeNotFound, "The upload has no bytes yet: PUT them to its url first")
	case err != nil:
		return fetch.File{}, upload, domain.StorageFailed(err)
	}
	return fetch.File{Bytes: data, ContentType: upload.Type, Name: upload.Name}, upload, nil
}

func (s *Service) parse(ctx context.Context, src *source) (extract.Document, error) {
	if src.page == nil {
		return s.extractor.Extract(ctx, src.file)
	}
	return extract.Document{MediaType: "text/html", Title: src.page.Title, Pages: []extract.Page{{Text: src.page.Markdown}}}, nil
}

// screenshot returns a rendered page's picture, shrunk for models, or nil: the page serves without it.
func (s *Service) screenshot(ctx context.Context, page fetch.Page) *extract.Picture {
	file, err := s.fetcher.Screenshot(ctx, page)
	var document extract.Document
	if err == nil && len(file.Bytes) > 0 {
		document, err = s.extractor.Extract(ctx, extract.File{Bytes: file.Bytes, ContentType: file.ContentType})
	}
	if err != nil {
		s.warn(ctx, "screenshot not read", err)
	}
	return document.Picture
}
