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
	"unicode/utf8"

	"parley/shared/domain"

	"github.com/spf13/cobra"
)

// readableExtensions chooses among a folder's files. A file that is named outright is always sent.
const readableExtensions = ".html .htm " + domain.FileExtensions

// addition is what the flags of "knowledge add" say.
type addition struct {
	details
	mediaType string
	metadata  []string
	isPruning bool
}

func (a *app) addCommand() *cobra.Command {
	var given addition
	short := "Add files, folders, links, sitemaps or a text, and wait until they are ready"
	command := a.command("add SPARK {FILE | FOLDER | URL | SITEMAP | -}...", short, cobra.MinimumNArgs(2), func(ctx context.Context, args []string) error {
		changes, err := a.planAddition(ctx, args[0], args[1:], given)
		if err != nil {
			return err
		}
		return a.showChanges(changes, changes, a.applyChanges(ctx, args[0], changes))
	})
	command.Long = short + `.

An item's external id is its path from the current folder, or its link, so adding
it again replaces it, and a file that has not changed is not sent. A sitemap gives
each of its pages. "-" reads a text from standard input. In a folder, hidden files
are left out, and all but these:
` + readableExtensions
	flags := command.Flags()
	flags.StringVar(&given.Title, "title", "", "the title that citations show")
	flags.StringVar(&given.Description, "description", "", "a note on the item")
	flags.StringVar(&given.URL, "cite", "", "the address that citations show")
	flags.StringVar(&given.ExternalID, "external-id", "", "the name by which a later item replaces this one")
	flags.StringVar(&given.mediaType, "type", "", `the files' media type, as in "text/csv; charset=shift_jis"`)
	flags.StringArrayVar(&given.metadata, "metadata", nil, "KEY=VALUE for each item, which filters select by; may be repeated")
	flags.BoolVar(&given.isPruning, "prune", false, "also delete the items that have gone from the folder or the sitemap")
	return command
}

func (a *app) planAddition(ctx context.Context, spark string, arguments []string, given addition) ([]change, error) {
	metadata, err := pairsOf(given.metadata)
	if err != nil {
		return nil, usagef("--metadata: %w", err)
	}
	listings, sources, err := a.gather(ctx, arguments)
	switch {
	case err != nil:
		return nil, err
	case len(sources) > 1 && given.Title+given.Description+given.URL+given.ExternalID != "":
		return nil, usagef("--title, --description, --cite and --external-id are for one item, and there are %d", len(sources))
	case given.isPruning && !slices.ContainsFunc(listings, func(found listing) bool { return found.name != "" }):
		return nil, usagef("--prune needs a folder or a sitemap")
	}
	for i, listed := range sources {
		own := given.details
		own.ExternalID, own.Collection, own.Metadata = cmp.Or(own.ExternalID, listed.ExternalID), listed.Collection, metadata
		sources[i].details, sources[i].mediaType = own, given.mediaType
	}
	existing, err := a.items(ctx, spark)
	if err != nil {
		return nil, err
	}
	changes, unlisted, err := plan(sources, existing)
	if given.isPruning {
		changes = append(changes, a.prunings(listings, unlisted)...)
	}
	return changes, err
}

func isLink(argument string) bool {
	return strings.HasPrefix(argument, "https://") || strings.HasPrefix(argument, "http://")
}

// filesAt follows no link that it finds within a folder.
func (a *app) filesAt(path string) ([]source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	name, err := externalName(path)
	if err != nil {
		return nil, err
	}
	var sources []source
	add := func(within string) error {
		label := filepath.ToSlash(filepath.Join(name, within))
		file, err := fileSource(label, func() (*os.File, error) { return os.Open(filepath.Join(path, within)) })
		file.ExternalID = label
		sources = append(sources, file)
		return err
	}
	if !info.IsDir() {
		err := add("")
		return sources, err
	}
	extensions, skipped := strings.Fields(readableExtensions), 0
	err = fs.WalkDir(os.DirFS(path), ".", func(within string, entry fs.DirEntry, err error) error {
		isHidden := within != "." && strings.HasPrefix(filepath.Base(within), ".")
		switch {
		case err != nil:
			return err
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case isHidden || entry.IsDir():
			return nil
		case entry.Type().IsRegular() && slices.Contains(extensions, strings.ToLower(filepath.Ext(within))):
			return add(within)
		}
		skipped++
		return nil
	})
	if skipped > 0 {
		a.notef("Skipped %d in %s: a folder gives only its ordinary files of these kinds: %s", skipped, path, readableExtensions)
	}
	if err == nil && len(sources) == 0 {
		err = errors.New(path + " has no file of these kinds: " + readableExtensions)
	}
	return sources, err
}

// externalName is a path from the current folder or, for one outside it, its
// last part: either is the same on another machine.
func externalName(path string) (string, error) {
	if relative, err := localPath(path); relative != "" || err != nil {
		return relative, err
	}
	full, err := filepath.Abs(path)
	return filepath.Base(full), err
}

// localPath is a path from the current folder. It is empty for one outside it.
func localPath(path string) (string, error) {
	full, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	current, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(current, full); err == nil && filepath.IsLocal(relative) {
		return relative, nil
	}
	return "", nil
}

// readText refuses bytes that JSON could not carry unchanged.
func readText(data []byte, err error) (string, error) {
	if err == nil && !utf8.Valid(data) {
		err = usagef("the text is not UTF-8")
	}
	return string(data), err
}
