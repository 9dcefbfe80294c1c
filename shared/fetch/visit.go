package fetch

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"parley/shared/domain"
)

// Page is a web page as a browser showed it.
type Page struct {
	Title    string
	Markdown string
	// screenshot is a link, which Client.Screenshot follows.
	screenshot string
}

// Visit is what a link led to.
type Visit struct {
	// File is the direct download. It is empty if only Firecrawl got through.
	File File
	// Page is set when Firecrawl rendered the link.
	Page *Page
	// RenderErr is why Firecrawl did not, when it was asked and File has to serve.
	RenderErr error
}

// Visit downloads a link and, if it is a web page, has Firecrawl render it. The
// download comes first: it tells a page from a file, and keeps a private
// address from being passed on.
func (c *Client) Visit(ctx context.Context, link string, budget Budget) (Visit, error) {
	file, err := c.Get(ctx, link, budget)
	needsBrowser := err == nil && isHTML(file) || isTurnedAway(err) && !namesFile(link)
	if c.firecrawl == nil || !needsBrowser {
		return Visit{File: file}, err
	}
	page, renderErr := c.firecrawl.scrape(ctx, strings.TrimSpace(link))
	if renderErr != nil {
		return Visit{File: file, RenderErr: renderErr}, err
	}
	return Visit{File: file, Page: &page}, nil
}

// Screenshot downloads the picture of a page. It is empty if none was taken.
func (c *Client) Screenshot(ctx context.Context, page Page) (File, error) {
	switch {
	case page.screenshot == "":
		return File{}, nil
	case IsData(page.screenshot):
		return DecodeData(page.screenshot)
	}
	return c.Get(ctx, page.screenshot, nil)
}

// isHTML trusts the content, and the declared type only where the content is text.
func isHTML(file File) bool {
	sniffed := http.DetectContentType(file.Bytes)
	declared := strings.ToLower(file.ContentType)
	saysHTML := strings.HasPrefix(declared, "text/html") || strings.HasPrefix(declared, "application/xhtml")
	if declared == "" {
		return strings.HasPrefix(sniffed, "text/html")
	}
	return saysHTML && strings.HasPrefix(sniffed, "text/")
}

// isTurnedAway reports a failure of the kind that sites keep for robots and for
// the addresses of data centres, and that a browser elsewhere may not meet.
func isTurnedAway(err error) bool {
	status, _ := errors.AsType[statusError](err)
	walls := []statusError{http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable}
	return errors.Is(err, errUnreachable) || slices.Contains(walls, status)
}

// namesFile reports whether a link ends in the name of a file that is no web page.
func namesFile(link string) bool {
	parsed, err := url.Parse(link)
	return err == nil && slices.Contains(strings.Fields(domain.FileExtensions), strings.ToLower(path.Ext(parsed.Path)))
}
