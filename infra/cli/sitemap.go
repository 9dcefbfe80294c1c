package cli

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"parley/shared/domain"

	"golang.org/x/net/html/charset"
)

const (
	// maxSitemapBytes is the limit of sitemaps.org, after decompression.
	maxSitemapBytes = 50 << 20
	maxSitemaps     = 1000
	sitemapTimeout  = time.Minute
)

var errNoSitemap = errors.New("it is not a sitemap in XML")

// sitemap lists pages or, as an index, other sitemaps.
type sitemap struct {
	XMLName  xml.Name
	Pages    []string `xml:"url>loc"`
	Sitemaps []string `xml:"sitemap>loc"`
}

// mayBeSitemap goes by the name of a file or a link, so that ordinary ones are not fetched twice.
func mayBeSitemap(argument string) bool {
	name, _, _ := strings.Cut(strings.ToLower(argument), "?")
	return strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".xml") || isLink(argument) && strings.HasPrefix(path.Base(name), "sitemap")
}

// isNamedSitemap holds for a name that can be nothing else.
func isNamedSitemap(argument string) bool {
	name := strings.ToLower(argument)
	return strings.Contains(name, "sitemap") && strings.Contains(name, ".xml")
}

// pagesOf lists each page of a sitemap once. It fails unless it can read all that an index names.
func pagesOf(ctx context.Context, address string) (listing, error) {
	found := listing{name: address}
	queue, isSeen := []string{address}, map[string]bool{address: true}
	for at := 0; at < len(queue); at++ {
		read, err := readSitemap(ctx, queue[at])
		if err != nil && at > 0 {
			return found, fmt.Errorf("%s, which %s names: %s", queue[at], address, err.Error())
		}
		if err != nil {
			return found, fmt.Errorf("%s: %w", address, err)
		}
		found.isDoubtful = found.isDoubtful || len(read.Pages)+len(read.Sitemaps) == 0
		for _, page := range read.Pages {
			if page = strings.TrimSpace(page); !isSeen[page] {
				isSeen[page] = true
				found.sources = append(found.sources, linkSource(page))
			}
		}
		for _, next := range read.Sitemaps {
			// The stage's guard does not cover what this machine fetches.
			if next = strings.TrimSpace(next); !isLink(next) || isLink(address) && siteOf(next) != siteOf(address) {
				return found, fmt.Errorf("%s names a sitemap on another site; add that one by itself: %s", address, oneLine(next))
			}
			if !isSeen[next] {
				isSeen[next], queue = true, append(queue, next)
			}
		}
		if len(queue) > maxSitemaps || len(found.sources) > domain.MaxPassages {
			return found, fmt.Errorf("%s has more than %d sitemaps or %d pages", address, maxSitemaps, domain.MaxPassages)
		}
	}
	if len(found.sources) == 0 {
		return found, fmt.Errorf("%s lists no page", address)
	}
	return found, nil
}

func siteOf(link string) string {
	parsed, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(strings.ToLower(parsed.Host), "www.")
}

func readSitemap(ctx context.Context, address string) (read sitemap, err error) {
	ctx, cancel := context.WithTimeout(ctx, sitemapTimeout)
	defer cancel()
	body, err := openSitemap(ctx, address)
	if err != nil {
		return read, err
	}
	defer func() { _ = body.Close() }()
	buffered := bufio.NewReader(body)
	var text io.Reader = buffered
	if start, _ := buffered.Peek(2); bytes.Equal(start, []byte{0x1f, 0x8b}) {
		if text, err = gzip.NewReader(buffered); err != nil {
			return read, err
		}
	}
	decoder := xml.NewDecoder(io.LimitReader(text, maxSitemapBytes))
	decoder.CharsetReader = charset.NewReaderLabel
	err = decoder.Decode(&read)
	if root := read.XMLName.Local; root != "urlset" && root != "sitemapindex" {
		return read, errNoSitemap
	}
	return read, err
}

func openSitemap(ctx context.Context, address string) (io.ReadCloser, error) {
	if !isLink(address) {
		return os.Open(address)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("the site answered %s", response.Status), response.Body.Close())
	}
	return response.Body, nil
}
