package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"parley/infra/client"
	"parley/shared/api"
	"parley/shared/api/knowledgeapi"
	"parley/shared/domain"
)

func knowledgePath(spark string) string { return sparkPath(spark) + "/knowledge" }

func itemPath(spark, id string) string { return knowledgePath(spark) + client.Path("/%s", id) }

func (a *app) items(ctx context.Context, spark string) ([]knowledgeapi.Item, error) {
	return client.All[knowledgeapi.Item](ctx, a.stage, knowledgePath(spark), nil)
}

// settledItems waits for those that are pending, as after an interrupted run,
// since what they hold is not known until they are read.
func (a *app) settledItems(ctx context.Context, spark string) ([]knowledgeapi.Item, error) {
	for {
		items, err := a.items(ctx, spark)
		at := slices.IndexFunc(items, func(item knowledgeapi.Item) bool { return item.Status == domain.ItemPending })
		if at < 0 {
			return items, err
		}
		a.notef("Waiting for %s, which is still being read.", oneLine(labelOf(items[at])))
		if err := a.awaitItem(ctx, spark, &items[at]); err != nil && client.StatusOf(err) != http.StatusNotFound {
			return nil, err
		}
	}
}

func labelOf(item knowledgeapi.Item) string {
	return cmp.Or(orEmpty(item.ExternalID), orEmpty(item.Title), orEmpty(item.Link), item.ID)
}

func (a *app) knowledgeCommand() *cobra.Command {
	list := a.command("list SPARK", "List a spark's knowledge items", cobra.ExactArgs(1), a.listKnowledge)
	list.Aliases = []string{"ls"}
	remove := a.command("delete SPARK ITEM...", "Delete items, each by its id or external id", cobra.MinimumNArgs(2), a.deleteKnowledge)
	return group("knowledge", "Manage what a spark knows", a.completingSparks(a.addCommand(), list, a.searchCommand(), remove)...)
}

func (a *app) listKnowledge(ctx context.Context, args []string) error {
	headings := []string{"ID", "EXTERNAL ID", "TITLE", "PASSAGES", "STATUS"}
	items := view[knowledgeapi.Item]{headings, func(item knowledgeapi.Item) []string {
		status := string(item.Status)
		if item.Error != "" {
			status += ": " + item.Error
		}
		return []string{item.ID, orDash(item.ExternalID), clip(orDash(item.Title), 40), fmt.Sprint(item.Passages), status}
	}}
	return resource[knowledgeapi.Item]{app: a, view: items}.showAll(ctx, knowledgePath(args[0]), nil)
}

func (a *app) deleteKnowledge(ctx context.Context, args []string) error {
	items, err := a.items(ctx, args[0])
	if err != nil {
		return err
	}
	named := map[string][]knowledgeapi.Item{}
	for _, item := range items {
		named[item.ID] = append(named[item.ID], item)
		if item.ExternalID != nil {
			named[*item.ExternalID] = append(named[*item.ExternalID], item)
		}
	}
	for _, name := range args[1:] {
		matches := named[name]
		if len(matches) == 0 {
			// The stage says that there is no such item.
			matches = []knowledgeapi.Item{{ID: name}}
		}
		for _, item := range matches {
			if err := a.act(ctx, http.MethodDelete, itemPath(args[0], item.ID), "Deleted "+oneLine(labelOf(item))); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (a *app) searchCommand() *cobra.Command {
	var limit int
	var pairs []string
	short := "Find the passages that bear on a question, best first"
	command := a.command("search SPARK QUERY...", short, cobra.MinimumNArgs(2), func(ctx context.Context, args []string) error {
		filter, err := pairsOf(pairs)
		if err != nil {
			return usagef("--filter: %w", err)
		}
		body := client.Object{"query": strings.Join(args[1:], " "), "limit": limit}
		if len(filter) > 0 {
			body["filter"] = filter
		}
		found, err := client.Data[[]api.Citation](ctx, a.stage, http.MethodPost, knowledgePath(args[0])+"/search", body)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			a.notef("No passage matches.")
		}
		return a.show(found, citationList(found, 400))
	})
	command.Flags().IntVar(&limit, "limit", 5, "the most passages to show")
	command.Flags().StringArrayVar(&pairs, "filter", nil, "KEY=VALUE that an item's metadata must have; may be repeated")
	return command
}

func citationList(citations []api.Citation, snippetWidth int) string {
	var text strings.Builder
	for i, citation := range citations {
		source := cmp.Or(citation.Title, citation.DisplaySource)
		if citation.Page > 0 {
			source += fmt.Sprintf(", page %d", citation.Page)
		}
		if citation.URL != "" && citation.URL != source {
			source += ", " + citation.URL
		}
		fmt.Fprintf(&text, "[%d] %s (%.2f)\n    %s\n", i+1, oneLine(source), citation.Similarity, clip(citation.Text, snippetWidth))
	}
	return text.String()
}
