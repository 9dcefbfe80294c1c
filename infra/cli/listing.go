package cli

import (
	"cmp"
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
	// name is a folder's or a sitemap's, which is its items' collection. It is empty for a single item.
	name string
	// folder is where that folder is on this machine, and prefix begins the external ids of its files.
	folder, prefix string
	sources        []source
	// isDoubtful is set when a part of a sitemap is empty, as it may be during a site's outage.
	isDoubtful bool
}

// hasLost reports whether an item that the listing lacks has gone from it. An external
// id says where an item is from only within the current folder.
func (l listing) hasLost(item knowledgeapi.Item) bool {
	collection := orEmpty(item.Collection)
	if l.name != "" && collection == l.name {
		return true
	}
	return filepath.IsLocal(l.name) && (collection == "" || filepath.IsLocal(collection)) && l.lacksFileOf(item)
}

// lacksFileOf reports whether an item's external id names a file that the folder does not have.
// One that was added by another argument may still be there, as a file that a folder does not give.
func (l listing) lacksFileOf(item knowledgeapi.Item) bool {
	within, isWithin := strings.CutPrefix(orEmpty(item.ExternalID), l.prefix)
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
			found.name, err = collectionName(argument)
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
		var name string
		if name, err = externalName(argument); err == nil {
			found.name, err = collectionName(argument)
		}
		found.folder, found.prefix = argument, filepath.ToSlash(name)+"/"
	}
	if err != nil {
		return found, usageError{err}
	}
	return found, nil
}

// collectionName is a path from the current folder or, for one outside it, the
// whole path as it was given, since two folders may have the same last part.
func collectionName(path string) (string, error) {
	relative, err := localPath(path)
	return filepath.ToSlash(cmp.Or(relative, filepath.Clean(path))), err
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
			if slices.ContainsFunc(listings, func(found listing) bool { return found.lacksFileOf(item) }) {
				a.notef("Kept, as it may be from another folder of this name: %s", oneLine(labelOf(item)))
			}
		case listings[at].isDoubtful:
			a.notef("Kept, as a part of %s is empty: %s", listings[at].name, oneLine(labelOf(item)))
		default:
			changes = append(changes, change{Action: actionDelete, Name: labelOf(item), ItemID: item.ID})
		}
	}
	return changes
}
