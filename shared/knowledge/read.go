package knowledge

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/html/atom"

	"parley/shared/domain"
	"parley/shared/extract"
	"parley/shared/metering"
)

const (
	// readTimeout leaves a five-minute worker time to embed and index.
	readTimeout = 3 * time.Minute
	// maxPageBytes is the most of a link that is kept as a text, which one request can then add elsewhere.
	maxPageBytes = 1 << 20
)

var (
	firstTag = regexp.MustCompile(`(?s)^[\s\x{FEFF}]*(?:<!--.*?-->\s*|<\?xml[^>]*>\s*|<!(?i:doctype)\s[^>]*>\s*)*<(\w+)[\s/>]`)
	// lastTag ends a block of prose. A text that ends in another, such as a script's, more likely quotes it.
	lastTag = regexp.MustCompile(`(?i)</(p|div|[uo]l|table|h[1-6]|pre|blockquote|section|article|body|html)>\s*$`)
	// markdownBlock is a heading or a fence. Markdown may have tags, but HTML's reader would run its lines together.
	markdownBlock = regexp.MustCompile("(?:^|\n\r?\n)(?:#{1,6} |```)")
	// placeholderTitle is what programs write for a document that was given no title.
	placeholderTitle = regexp.MustCompile(`(?i)^([(<\[]?(anonymous|unspecified|unknown|none|null|no title|(untitled ?)?(document|presentation)?[ -]?\d?)[)>\]]?|` +
		`(microsoft )?(word|powerpoint) (document|presentation)|microsoft \w+ - .*)$`)
)

// FileReader turns files into pages of text.
type FileReader interface {
	// ReadKeeping reads an upload or a link, and first gives keep its bytes.
	ReadKeeping(ctx context.Context, meter *metering.Meter, ref domain.FileRef, keep func(extract.File) error) (extract.Document, error)
	ReadFile(ctx context.Context, meter *metering.Meter, file extract.File) (extract.Document, error)
}

// read returns an item's pages, and gives it a title if it has none.
func (w *Worker) read(ctx context.Context, meter *metering.Meter, sparkID string, item *domain.KnowledgeItem) ([]extract.Page, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	read := w.readKept
	if item.Source.SHA256 == "" {
		read = w.readAndKeep
	}
	document, err := read(ctx, meter, sparkID, item)
	if placeholderTitle.MatchString(document.Title) {
		document.Title = ""
	}
	item.Title = cmp.Or(item.Title, domain.Clip(cmp.Or(document.Title, item.FileName()), domain.MaxNameLength))
	return document.Pages, err
}

// readKept reads a text, or an item whose passages were lost.
func (w *Worker) readKept(ctx context.Context, meter *metering.Meter, sparkID string, item *domain.KnowledgeItem) (extract.Document, error) {
	data, err := w.store.Source(ctx, sparkID, item.ID)
	switch {
	case err != nil:
		return extract.Document{}, err
	case !item.IsKeptAsText():
		return w.files.ReadFile(ctx, meter, extract.File{Bytes: data, Name: item.Source.Name, ContentType: item.Source.Type, URL: item.Link})
	case isHTML(string(data)):
		return w.files.ReadFile(ctx, meter, extract.File{Bytes: data, ContentType: "text/html; charset=utf-8", URL: item.URL})
	}
	return extract.Document{Pages: []extract.Page{{Text: string(data)}}}, nil
}

// readAndKeep gives an item a copy of its file, since an upload or a link may
// change. Of a web page it keeps the text, which may have needed a browser.
func (w *Worker) readAndKeep(ctx context.Context, meter *metering.Meter, sparkID string, item *domain.KnowledgeItem) (extract.Document, error) {
	document, err := w.files.ReadKeeping(ctx, meter, domain.FileRef{URL: item.Link, Path: item.Path}, func(file extract.File) error {
		item.Source = domain.DescribeSource(file.Bytes, file.Name, file.ContentType)
		return w.store.PutSource(ctx, sparkID, item.ID, file.Bytes)
	})
	if err != nil || item.Link == "" || len(document.Pages) != 1 || document.Pages[0].Number != 0 {
		return document, err
	}
	text := []byte(document.Pages[0].Text)
	if len(text) > maxPageBytes && document.MediaType != "text/html" {
		return document, nil
	}
	if strings.Contains(item.Source.Name, ".") && document.MediaType != "text/html" {
		document.Title = cmp.Or(document.Title, item.Source.Name)
	}
	item.DescribeText(text)
	return document, w.store.PutSource(ctx, sparkID, item.ID, text)
}

// isHTML holds for a page, and for the body of an article as help centres give it: it starts or ends with an element.
func isHTML(text string) bool {
	const edgeBytes = 4096
	isElement := func(match []string) bool { return match != nil && atom.Lookup([]byte(strings.ToLower(match[1]))) != 0 }
	starts := isElement(firstTag.FindStringSubmatch(text[:min(len(text), edgeBytes)]))
	ends := isElement(lastTag.FindStringSubmatch(text[max(0, len(text)-edgeBytes):]))
	return starts && ends || (starts || ends) && !markdownBlock.MatchString(text)
}
