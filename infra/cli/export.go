package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"parley/infra/client"
	"parley/shared/api/knowledgeapi"
	"parley/shared/api/sparks"
	"parley/shared/domain"
)

const (
	manifestName    = "spark.json"
	knowledgeFolder = "knowledge"
)

// manifest is a spark with nothing that belongs to one stage: no ids, and no times.
type manifest struct {
	persona
	Knowledge []entry `json:"knowledge"`
}

type persona struct {
	Slug         string `json:"slug"`
	Name         string `json:"name"`
	Discipline   string `json:"discipline"`
	Description  string `json:"description"`
	SystemPrompt string `json:"systemPrompt"`
	IsPublic     bool   `json:"isPublic"`
	// IsForTeam opens the spark to its owner's team, whichever that is on a stage.
	IsForTeam bool `json:"isForTeam"`
	sparks.Settings
}

func personaOf(spark sparks.Spark) persona {
	return persona{
		Slug: orEmpty(spark.Slug), Name: spark.Name, Discipline: orEmpty(spark.Discipline), Description: orEmpty(spark.Description),
		SystemPrompt: orEmpty(spark.SystemPrompt), IsPublic: spark.IsPublic, IsForTeam: spark.TeamID != nil,
		Settings: spark.Settings,
	}
}

// entry has one of TextFile and File, which are within the export's folder, and Link.
type entry struct {
	TextFile string `json:"textFile,omitzero"`
	File     string `json:"file,omitzero"`
	Type     string `json:"type,omitzero"`
	Link     string `json:"link,omitzero"`
	details
}

func (e entry) path() string { return cmp.Or(e.TextFile, e.File) }

func readManifest(folder *os.Root) (manifest, error) {
	var read manifest
	data, err := folder.ReadFile(manifestName)
	if err == nil {
		err = json.Unmarshal(data, &read, json.RejectUnknownMembers(true))
	}
	if err != nil {
		return read, usagef("%s is not an export of a spark: %w", folder.Name(), err)
	}
	return read, nil
}

func (a *app) exportCommand() *cobra.Command {
	command := a.command("export SPARK FOLDER", "Write a spark and its knowledge to a folder, for apply", cobra.ExactArgs(2), a.export)
	command.Example = "  parley sparks export ada ./ada\n  parley sparks apply ./ada --url \"$PROD_URL\" --key \"$PROD_KEY\" --dry-run"
	return command
}

func (a *app) export(ctx context.Context, args []string) error {
	spark, err := a.spark(ctx, args[0])
	if err != nil {
		return err
	}
	items, err := a.readyItems(ctx, spark.ID)
	if err != nil {
		return err
	}
	if spark.Slug == nil {
		return usagef("a spark moves by its slug, and this one has none\nGive it one: parley sparks update %s --slug NAME", spark.ID)
	}
	folder, before, err := openExport(args[1])
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	exported := manifest{persona: personaOf(spark)}
	if exported.Knowledge, err = a.saveItems(ctx, folder, spark.ID, items); err != nil {
		return err
	}
	if err := writeManifest(folder, exported); err != nil {
		return err
	}
	deleteUnused(folder, before.Knowledge, exported.Knowledge)
	return a.show(exported, fmt.Sprintf("Exported %s to %s; knowledge items: %d\n", exported.Slug, args[1], len(items)))
}

func (a *app) readyItems(ctx context.Context, sparkID string) ([]knowledgeapi.Item, error) {
	items, err := a.settledItems(ctx, sparkID)
	var ready []knowledgeapi.Item
	for _, item := range items {
		if item.Status == domain.ItemReady {
			ready = append(ready, item)
		} else {
			a.notef("Left out, as it failed: %s", oneLine(labelOf(item)))
		}
	}
	return ready, err
}

// openExport takes a folder that is new, empty, or an earlier export, whose manifest it returns.
func openExport(name string) (*os.Root, manifest, error) {
	var before manifest
	if err := os.MkdirAll(name, 0o700); err != nil {
		return nil, before, err
	}
	folder, err := os.OpenRoot(name)
	if err != nil {
		return nil, before, err
	}
	present, err := fs.ReadDir(folder.FS(), ".")
	if err == nil && len(present) > 0 {
		before, err = readManifest(folder)
	} else if err == nil {
		// This marks the folder as an export, should the rest fail; apply refuses it.
		err = writeManifest(folder, before)
	}
	if err != nil {
		return nil, before, errors.Join(err, folder.Close())
	}
	return folder, before, nil
}

func writeManifest(folder *os.Root, written manifest) error {
	data, err := json.Marshal(written, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return folder.WriteFile(manifestName, append(data, '\n'), 0o600)
}

// saveItems sorts its entries by content, so that equal sparks give equal folders.
func (a *app) saveItems(ctx context.Context, folder *os.Root, sparkID string, items []knowledgeapi.Item) ([]entry, error) {
	entries := make([]entry, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelItems)
	for i, item := range items {
		group.Go(func() (err error) {
			if entries[i], err = a.saveItem(ctx, folder, sparkID, item); err != nil {
				return fmt.Errorf("%s: %w", labelOf(item), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(fmt.Sprint(a.details, a), fmt.Sprint(b.details, b)) })
	return entries, nil
}

func (a *app) saveItem(ctx context.Context, folder *os.Root, sparkID string, item knowledgeapi.Item) (entry, error) {
	saved := entry{details: detailsOf(item)}
	if item.SHA256 == nil {
		a.notef("The stage kept no copy of this link, so apply will read it as it is then: %s", oneLine(labelOf(item)))
		saved.Link = orEmpty(item.Link)
		return saved, nil
	}
	kept, err := client.Data[knowledgeapi.ItemSource](ctx, a.stage, http.MethodGet, itemPath(sparkID, item.ID)+"/source", nil)
	if err != nil {
		return saved, err
	}
	digest := orEmpty(item.SHA256)
	within := path.Join(knowledgeFolder, fileName(digest[:min(len(digest), 16)]))
	if kept.IsText || item.Path == nil && item.Link == nil {
		saved.TextFile = path.Join(within, "text.txt")
	} else {
		saved.File, saved.Type = path.Join(within, fileName(kept.Name)), kept.Type
	}
	if err := folder.MkdirAll(within, 0o700); err != nil {
		return saved, err
	}
	// Two items may have one path, so each is written apart and then moved there.
	partial := path.Join(within, "."+fileName(item.ID))
	file, err := folder.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return saved, err
	}
	if err := errors.Join(a.stage.Download(ctx, kept.URL, file), file.Close()); err != nil {
		return saved, errors.Join(err, folder.Remove(partial))
	}
	return saved, folder.Rename(partial, saved.path())
}

// fileName makes a name from a stage into one part of a path, on any system.
func fileName(name string) string {
	const maxBytes = 200
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, name)
	// The end is what is kept, for its extension.
	name = strings.ToValidUTF8(name[max(0, len(name)-maxBytes):], "")
	return cmp.Or(strings.Trim(name, ". "), "file")
}

// deleteUnused deletes the files that only an earlier export needed. One that stays does no harm.
func deleteUnused(folder *os.Root, before, now []entry) {
	isUsed := map[string]bool{}
	for _, kept := range now {
		isUsed[kept.path()] = true
	}
	for _, old := range before {
		if name := path.Clean(old.path()); !isUsed[name] && strings.HasPrefix(name, knowledgeFolder+"/") {
			_ = folder.Remove(name)
			_ = folder.Remove(path.Dir(name)) // only if that left it empty
		}
	}
}
