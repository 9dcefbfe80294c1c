package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"parley/infra/client"
	"parley/shared/api"
	"parley/shared/api/accounts"
	"parley/shared/api/knowledgeapi"
	"parley/shared/api/sparks"
	"parley/shared/domain"
)

const (
	actionCreate = "create"
	actionUpdate = "update"
)

// application is what apply does to a stage, or would do.
type application struct {
	IsDryRun  bool     `json:"dryRun"`
	Slug      string   `json:"slug"`
	Action    string   `json:"action"`
	Fields    []string `json:"fields"`
	Knowledge []change `json:"knowledge"`

	body client.Object // the fields that differ
}

func (a *app) applyCommand() *cobra.Command {
	var isDryRun, isPruning bool
	short := "Make a stage's spark of the same slug match an export"
	command := a.command("apply FOLDER", short, cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		folder, err := os.OpenRoot(args[0])
		if err != nil {
			return usageError{err}
		}
		defer func() { _ = folder.Close() }()
		work, err := a.planApplication(ctx, folder, isPruning)
		if err != nil {
			return err
		}
		if work.IsDryRun = isDryRun; isDryRun {
			a.notef("A dry run: nothing is changed on %s.", a.stage.URL)
		} else {
			if err := a.applyPersona(ctx, work); err != nil {
				return err
			}
			err = a.applyChanges(ctx, work.Slug, work.Knowledge)
		}
		heading := "spark " + work.Slug
		if work.Action == actionUpdate {
			heading += ": " + strings.Join(work.Fields, ", ")
		}
		return a.showChanges(work, work.Knowledge, err, []string{work.Action, heading})
	})
	command.Flags().BoolVar(&isDryRun, "dry-run", false, "show what would change, and change nothing")
	command.Flags().BoolVar(&isPruning, "prune", false, "also delete the knowledge items that the export lacks")
	return command
}

func (a *app) planApplication(ctx context.Context, folder *os.Root, isPruning bool) (application, error) {
	var work application
	wanted, sources, err := readExport(folder)
	if err != nil {
		return work, err
	}
	owner, err := a.me(ctx)
	if err != nil {
		return work, err
	}
	if wanted.IsForTeam && owner.TeamID == nil {
		return work, usagef("%s has isForTeam, but your account on this stage is in no team", manifestName)
	}
	work = application{Slug: wanted.Slug, Action: actionCreate, body: wanted.body(owner)}

	var existing []knowledgeapi.Item
	current, err := a.spark(ctx, wanted.Slug)
	if err == nil {
		work.narrowTo(current, owner)
		existing, err = a.settledItems(ctx, current.ID)
	}
	if err != nil && client.StatusOf(err) != http.StatusNotFound {
		return work, err
	}
	work.Fields = slices.Sorted(maps.Keys(work.body))

	var others []knowledgeapi.Item
	if work.Knowledge, others, err = plan(sources, existing); len(others) > 0 && !isPruning {
		a.notef("Knowledge items that the export lacks, and --prune would delete: %d", len(others))
		others = nil
	}
	for _, item := range others {
		work.Knowledge = append(work.Knowledge, change{Action: actionDelete, Name: labelOf(item), ItemID: item.ID})
	}
	return work, err
}

func (p persona) body(owner accounts.Account) client.Object {
	teamID := ""
	if p.IsForTeam {
		teamID = orEmpty(owner.TeamID)
	}
	return client.Object{
		"slug": p.Slug, "name": p.Name, "discipline": p.Discipline, "description": p.Description,
		"systemPrompt": p.SystemPrompt, "isPublic": p.IsPublic, "teamId": teamID,
		"model": p.Model, "fallbackModels": listOrNull(p.FallbackModels), "temperature": p.Temperature,
		"maxOutputTokens": api.OrNull(p.MaxOutputTokens), "internalTools": listOrNull(p.InternalTools),
		"guestFilter": p.GuestFilter, "mcpServers": p.MCPServers, "memory": cmp.Or(p.Memory, string(domain.MemoryChat)),
	}
}

// listOrNull keeps a nil list, which means the default, from being written as [], which means none.
func listOrNull(list []string) any {
	if list == nil {
		return nil
	}
	return list
}

// narrowTo keeps only the fields in which the stage's spark differs.
func (work *application) narrowTo(current sparks.Spark, owner accounts.Account) {
	held := personaOf(current).body(owner)
	held["teamId"] = orEmpty(current.TeamID)
	maps.DeleteFunc(work.body, func(name string, value any) bool { return reflect.DeepEqual(held[name], value) })
	work.Action = actionUpdate
	if len(work.body) == 0 {
		work.Action = actionKeep
	}
}

func (a *app) applyPersona(ctx context.Context, work application) error {
	switch work.Action {
	case actionCreate:
		return a.stage.Do(ctx, client.Request{Method: http.MethodPost, Path: sparksPath, Body: work.body}, nil)
	case actionUpdate:
		return a.stage.Do(ctx, client.Request{Method: http.MethodPut, Path: sparkPath(work.Slug), Body: work.body}, nil)
	default:
		return nil
	}
}

// readExport opens files through folder, so that a manifest cannot name one outside it.
func readExport(folder *os.Root) (persona, []source, error) {
	read, err := readManifest(folder)
	if err != nil {
		return persona{}, nil, err
	}
	if read.Slug == "" {
		return persona{}, nil, usagef("%s has no slug; the export may not have finished", manifestName)
	}
	sources := make([]source, len(read.Knowledge))
	for i, listed := range read.Knowledge {
		if sources[i], err = listed.source(folder); err != nil {
			return persona{}, nil, usagef("%s: knowledge[%d]: %w", manifestName, i, err)
		}
		sources[i].details, sources[i].mediaType = listed.details, listed.Type
		sources[i].ExternalID = cmp.Or(listed.ExternalID, listed.Link)
	}
	return read.persona, sources, nil
}

func (e entry) source(folder *os.Root) (source, error) {
	label := cmp.Or(e.ExternalID, e.Title, e.Link, e.path())
	switch {
	case e.Link != "" && e.path() == "":
		return source{label: label, link: e.Link}, nil
	case e.TextFile != "" && e.File+e.Link == "":
		text, err := readText(folder.ReadFile(e.TextFile))
		return textSource(label, text), err
	case e.File != "" && e.TextFile+e.Link == "":
		return fileSource(label, func() (*os.File, error) { return folder.Open(e.File) })
	default:
		return source{}, errors.New("needs exactly one of textFile, file and link")
	}
}
