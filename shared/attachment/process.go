package attachment

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"mime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/metering"
	"parley/shared/store"
	"parley/shared/telemetry"
)

const deleteTimeout = 10 * time.Second

// Delete removes what Load stored, for a turn that failed. It works after ctx has ended.
func (s *Service) Delete(ctx context.Context, files []domain.Attachment) {
	var keys []string
	for _, file := range files {
		keys = append(keys, file.SourceKey, file.TextKey, file.ImageKey)
	}
	if keys = slices.DeleteFunc(keys, func(key string) bool { return key == "" }); len(keys) == 0 {
		return
	}
	s.cache.Delete(keys...)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteTimeout)
	defer cancel()
	if err := s.bucket.Delete(ctx, keys...); err != nil {
		s.warn(ctx, "attachments not deleted", err)
	}
}

// outcome is how a job ended. Its file has no Ref and no Name.
type outcome struct {
	file   domain.Attachment
	upload *store.Upload
	// err fails the turn: it says nothing about the file, so must not be kept as its outcome.
	err error
}

func (s *Service) process(ctx context.Context, meter *metering.Meter, scope Scope, ref domain.FileRef) outcome {
	var result outcome
	err := telemetry.Recovering(func() error { return s.readAndStore(ctx, meter, scope, ref, &result) })()
	if err == nil {
		result.file.Status = domain.AttachmentOK
		return result
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		result.file.Status, result.file.Error = domain.AttachmentFailed, "The turn was cancelled before the file was read"
		return result
	}
	s.warn(ctx, "attachment not read", err)
	isTimeout := errors.Is(err, context.DeadlineExceeded)
	if errors.Is(err, store.ErrAmbiguousPath) || domain.HasCode(err, domain.CodeUnavailable) && !isTimeout {
		result.err = err
	}
	result.file.Status, result.file.Error = domain.AttachmentFailed, domain.AsError(err).Message
	if isTimeout {
		result.file.Status = domain.AttachmentTimeout
		result.file.Error = fmt.Sprintf("The file could not be fetched and read within %s", s.timeLimit)
	}
	return result
}

// readAndStore fills in result as far as it gets. The time limit binds the
// reading and not the storing, so that what was read in time is not lost.
func (s *Service) readAndStore(ctx context.Context, meter *metering.Meter, scope Scope, ref domain.FileRef, result *outcome) error {
	reading, cancel := context.WithTimeout(ctx, s.timeLimit)
	defer cancel()
	src, err := s.open(reading, meter.AccountID, scope, ref)
	defer src.release()
	result.upload = src.upload
	if err != nil {
		return err
	}

	name := rand.Text() + "/"
	folder := store.CachedFilePrefix(meter.AccountID, scope.EndUser, src.upload) + name
	var copying errgroup.Group
	if scope.ConversationID != "" {
		folder = store.ConversationPrefix(meter.AccountID, scope.ConversationID) + "files/" + name
		copying.Go(func() error { return s.put(ctx, folder+"source", src.file.Bytes, &result.file.SourceKey) })
	} else if src.upload != nil {
		result.file.Owner = src.upload.Owner()
	}
	document, err := s.parse(reading, src)
	err = errors.Join(err, copying.Wait())
	if err != nil {
		return err
	}
	// A large file's text may be as large, so it keeps its share of the memory
	// until that is stored. But others do not wait for a model.
	if src.file.Bytes = nil; needsModel(document) {
		src.release()
	}
	_, declared, _ := mime.ParseMediaType(src.file.ContentType) // a malformed type declares nothing
	result.file.MediaType, result.file.Charset = document.MediaType, domain.Clip(declared["charset"], domain.MaxNameLength)

	if err := s.transcribe(reading, meter, &document, isQuotaExceeded); err != nil {
		if document.Picture == nil {
			return err
		}
		s.warn(ctx, "image not transcribed", err)
		document.Pages = []extract.Page{{Text: unreadImage}}
	}
	if src.page != nil {
		document.Picture = s.screenshot(reading, *src.page)
	}
	return s.putResults(ctx, folder, document, &result.file)
}

func (s *Service) putResults(ctx context.Context, folder string, document extract.Document, file *domain.Attachment) error {
	text := Markdown(document)
	var picture []byte
	if document.Picture != nil {
		picture = document.Picture.Bytes
	}
	var group errgroup.Group
	group.Go(func() error { return s.put(ctx, folder+"picture", picture, &file.ImageKey) })
	if err := errors.Join(s.put(ctx, folder+"text", []byte(text), &file.TextKey), group.Wait()); err != nil {
		s.Delete(ctx, []domain.Attachment{{TextKey: file.TextKey, ImageKey: file.ImageKey}})
		file.TextKey, file.ImageKey = "", ""
		return err
	}
	s.cache.Add(file.TextKey, text)
	s.cache.Add(file.ImageKey, string(picture))
	return nil
}

// put stores data, if there is any, and then records its key.
func (s *Service) put(ctx context.Context, key string, data []byte, record *string) error {
	if len(data) == 0 {
		return nil
	}
	if err := s.bucket.Put(ctx, key, data); err != nil {
		return domain.StorageFailed(err)
	}
	*record = key
	return nil
}
