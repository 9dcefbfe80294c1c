package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"parley/shared/api/knowledgeapi"
)

// listing is what one argument of "knowledge add" gives.
type listing struct {
	// name is a folder's or a sitemap's, and empty for a single item.
	name string
	// folder is where that folder is on this machine.
	folder  string
	sources []source
	// isDoubtful is set when a part of a sitemap is empty, as it may be during a site's outage.
	isDoubtful bool
}

// hasLost reports whether an item that the listing lacks has gone from it. One that was
// added by another argument may still be in the folder, as a file that a folder does not give.
func (l listing) hasLost(item knowledgeapi.Item) bool {
	if l.name != "" && orEmpty(item.Collection) == l.name {
		return true
	}
	within, isWithin := strings.CutPrefix(orEmpty(item.ExternalID), l.name+"/")
	if l.folder == "" || item.Path == nil || !isWithin {
		return false
	}
	_, err := os.Lstat(filepath.Join(l.folder, within))
	return errors.Is(err, fs.ErrNotExist)
}

func (a *app) list(ctx context.Context, argument string) (listing, error) {
	if mayBeSitemap(argument) {
		found, err := pagesOf(ctx, argument)
		if err == nil && !isLink(argument) {
			found.name, err = externalName(argument)
		}
		if !errors.Is(err, errNoSitemap) || isNamedSitemap(argument) {
			return found, err
		}
	}
	switch {
	case argument == "-":
		text, err := a.readInput(ctx)
		text, err = readText([]byte(text), err)
		return listing{sources: []source{textSource("standard input", text)}}, err
	case isLink(argument):
		return listing{sources: []source{linkSource(argument)}}, nil
	}
	files, err := a.filesAt(argument)
	found := listing{sources: files}
	if info, statErr := os.Stat(argument); err == nil && statErr == nil && info.IsDir() {
		found.name, err = externalName(argument)
		found.name, found.folder = filepath.ToSlash(found.name), argument
	}
	if err != nil {
		return found, usageError{err}
	}
	return found, nil
}

// gather lists each argument, and gives a page that two of them have only once.
func (a *app) gather(ctx context.Context, arguments []string) (listings []listing, sources []source, err error) {
	isListed := map[string]bool{}
	for _, argument := range arguments {
		found, err := a.list(ctx, argument)
		if err != nil {
			return nil, nil, err
		}
		listings = append(listings, found)
		for _, next := range found.sources {
			if next.Collection = found.name; next.link == "" || !isListed[next.link] {
				isListed[next.link], sources = true, append(sources, next)
			}
		}
	}
	return listings, sources, nil
}

// prunings deletes those of the items that have gone from one of the listings.
func (a *app) prunings(listings []listing, unlisted []knowledgeapi.Item) []change {
	var changes []change
	for _, item := range unlisted {
		at := slices.IndexFunc(listings, func(found listing) bool { return found.hasLost(item) })
		switch {
		case at < 0:
		case listings[at].isDoubtful:
			a.notef("Kept, as a part of %s is empty: %s", listings[at].name, oneLine(labelOf(item)))
		default:
			changes = append(changes, change{Action: actionDelete, Name: labelOf(item), ItemID: item.ID})
		}
	}
	return changes
}
