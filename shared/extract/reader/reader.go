// Package reader turns a file's bytes into markdown. It links every document
// library, so only programs that serve extractions import it.
//
// A Reader refuses what is past the limits below, but it cannot be interrupted
// inside a parser and has no cap on memory. Files from strangers therefore go
// through package child, whose other side is Serve.
package reader

import (
	"context"
	"fmt"
	"strings"

	"parley/shared/domain"
	"parley/shared/extract"
)

// The limits, which docs/files.md states.
const (
	maxTextBytes     = 32 << 20
	maxInflatedBytes = 256 << 20
	maxPages         = 5000
	maxScans         = 40
	maxSourcePixels  = 64_000_000
	maxPictureSide   = 2000
	maxPictureBytes  = 2 << 20
)

// Reader is an extract.Extractor that works in this process. It is safe for
// concurrent use, and keeps the PDF engine once a PDF has needed it.
type Reader struct {
	pdf pdfEngine
}

// New returns a Reader.
func New() *Reader { return &Reader{} }

// Extract reads a file.
func (r *Reader) Extract(ctx context.Context, file extract.File) (document extract.Document, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			document, err = extract.Document{}, damaged("file").Because(fmt.Errorf("reader: panic: %T", fault))
		}
	}()
	if err := file.CheckSize(); err != nil {
		return extract.Document{}, err
	}
	if document, err = r.read(ctx, file); err != nil {
		return extract.Document{}, err
	}
	if err := checkContent(document); err != nil {
		return extract.Document{}, err
	}
	return document, nil
}

func checkContent(document extract.Document) error {
	size := 0
	empty := document.Picture == nil
	for _, page := range document.Pages {
		size += len(page.Text)
		empty = empty && page.Scan == nil && strings.TrimSpace(page.Text) == ""
	}
	if size > maxTextBytes {
		return tooMuchText()
	}
	if empty {
		return domain.Invalidf("The file holds no text")
	}
	return nil
}

func unpaged(mediaType, title, text string) extract.Document {
	return extract.Document{MediaType: mediaType, Title: title, Pages: []extract.Page{{Text: text}}}
}

// oneLine collapses each run of white space to a space, and trims the ends.
func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

// imageNote is empty for a picture that has no description.
func imageNote(description string) string {
	if description = oneLine(description); description == "" {
		return ""
	}
	return "[Image: " + description + "]"
}

func scanNotRead() string {
	return fmt.Sprintf("[Any words in the images on this page were not read: only the first %d scanned pages of a file are.]", maxScans)
}

func damaged(what string) *domain.Error {
	return domain.Invalidf("The %s is damaged or incomplete and cannot be read", what)
}

func locked(what string) *domain.Error {
	return domain.Invalidf("The %s is locked with a password; send a copy saved without one", what)
}

func unsupported(what string) *domain.Error {
	return domain.Invalidf("The file is %s, which is not supported; send a PDF, an Office or OpenDocument file, HWPX, mail, text or an image", what)
}

// saveAs refuses a format that its own program can turn into one that is read.
func saveAs(what, instead string) *domain.Error {
	return domain.Invalidf("The file is %s, which is not supported; save it as %s", what, instead)
}

func tooMuchText() *domain.Error {
	return domain.Errorf(domain.CodeTooLarge, "The file holds more than %d MB of text; split it", maxTextBytes>>20)
}
