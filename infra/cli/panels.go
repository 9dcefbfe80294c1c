package cli

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"parley/infra/client"
	"parley/shared/api"
	"parley/shared/api/panels"
	"parley/shared/domain"
)

func (a *app) groupsCommand() *cobra.Command {
	all := resource[panels.Group]{app: a, noun: "group", path: "/api/v1/groups", view: view[panels.Group]{
		[]string{"ID", "NAME", "SPARKS"},
		func(group panels.Group) []string {
			names := api.Each(group.Sparks, func(spark panels.GroupSpark) string { return orDash(spark.Name) })
			return []string{group.ID, group.Name, fmt.Sprintf("%d: %s", group.SparkCount, clip(strings.Join(names, ", "), 60))}
		},
	}}
	all.fields = fields{{flag: "sparks", member: "sparkIds", usage: "its sparks, by id or slug, with commas", parse: parseList}}
	return group("groups", "Manage groups of sparks, which panels can share",
		all.list("List your groups", nil), all.create("Make a group"), all.update(http.MethodPut), all.delete("Delete a group; its answers stay"))
}

func (a *app) panels() resource[panels.Panel] {
	return resource[panels.Panel]{app: a, noun: "panel", path: "/api/v1/panels", view: view[panels.Panel]{
		[]string{"ID", "NAME", "ASKS", "UPDATED", "GROUPS"},
		func(panel panels.Panel) []string {
			groups := api.Each(panel.Groups, func(group panels.Group) string { return fmt.Sprintf("%s (%d)", group.Name, group.SparkCount) })
			return []string{panel.ID, panel.Name, strconv.FormatInt(panel.MessageCount/2, 10), day(panel.UpdatedAt), strings.Join(groups, ", ")}
		},
	}}
}

func (a *app) panelsCommand() *cobra.Command {
	all := a.panels()
	return group("panels", "Ask many sparks one question", all.list("List your panels by last activity", nil), a.createPanelCommand(),
		a.askPanelCommand(), a.showPanelCommand(), a.exportPanelCommand(), a.deletePanelCommand())
}

func (a *app) createPanelCommand() *cobra.Command {
	var groups []string
	command := a.command("create NAME", "Make a panel", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		body := panels.NewPanel{Name: args[0]}
		for _, group := range groups {
			at := strings.LastIndex(group, "=")
			if at < 0 {
				body.GroupIDs = append(body.GroupIDs, group)
				continue
			}
			sparks := api.Each(strings.Split(group[at+1:], ","), strings.TrimSpace)
			body.GroupConfigs = append(body.GroupConfigs, panels.NewGroup{Name: group[:at], SparkIDs: sparks})
		}
		if len(groups) == 0 {
			return usagef(`give at least one --group, such as --group "Students=ada,grace"`)
		}
		return a.panels().showReply(ctx, http.MethodPost, a.panels().path, body)
	})
	command.Example = `  parley panels create Launch --group "Students=ada,grace" --group "Teachers=alan"`
	command.Flags().StringArrayVar(&groups, "group", nil, "NAME=SPARK,SPARK for a group of the panel's own, or the id of one of yours; may be repeated")
	return command
}

// findPanel gives the id of a panel that is named by its id, or by a name that only it has.
func (a *app) findPanel(ctx context.Context, name string) (string, error) {
	if domain.IsUUID(strings.ToLower(name)) {
		return name, nil
	}
	all, err := client.All[panels.Panel](ctx, a.stage, a.panels().path, nil)
	all = slices.DeleteFunc(all, func(panel panels.Panel) bool { return panel.Name != name })
	switch {
	case err != nil:
		return "", err
	case len(all) == 0:
		return "", &client.Error{Status: http.StatusNotFound, Code: domain.CodeNotFound, Message: "No panel has that name or id"}
	case len(all) > 1:
		return "", usagef("%d panels have that name; give the id from parley panels list", len(all))
	}
	return all[0].ID, nil
}

// panelCommand is a command whose first argument names a panel. Its action is given that panel's id instead.
func (a *app) panelCommand(use, short string, count cobra.PositionalArgs, run action) *cobra.Command {
	return a.command(use, short, count, func(ctx context.Context, args []string) (err error) {
		if args[0], err = a.findPanel(ctx, args[0]); err != nil {
			return err
		}
		return run(ctx, args)
	})
}

func (a *app) deletePanelCommand() *cobra.Command {
	command := a.panels().delete("Delete a panel and its answers")
	byID := command.RunE
	command.RunE = a.panelCommand("", "", nil, func(_ context.Context, args []string) error { return byID(command, args) }).RunE
	return command
}

func (a *app) showPanelCommand() *cobra.Command {
	return a.panelCommand("show PANEL", "Show a panel with its latest results", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		panel, err := client.Data[panels.Panel](ctx, a.stage, http.MethodGet, a.panels().one(args[0]), nil)
		if err != nil {
			return err
		}
		text := a.panels().table(panel)
		for _, message := range panel.Messages {
			if result := message.Metadata; result != nil {
				text += "\n" + oneLine(result.OutputData.Title) + "\n\n" + chart(result.OutputData, false)
			}
		}
		return a.show(panel, text)
	})
}

func (a *app) exportPanelCommand() *cobra.Command {
	short := "Write all of a panel's answers as CSV, to a file or to standard output"
	return a.panelCommand("export PANEL [FILE]", short, cobra.RangeArgs(1, 2), func(ctx context.Context, args []string) error {
		response, err := a.stage.Open(ctx, client.Request{Method: http.MethodGet, Path: a.panels().one(args[0]) + "/export"})
		if err != nil {
			return err
		}
		file, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err == nil {
			// An export that the stage could not finish does not parse.
			_, err = csv.NewReader(bytes.NewReader(file)).ReadAll()
		}
		switch {
		case err != nil:
			return fmt.Errorf("%w: %w", client.ErrCutOff, err)
		case len(args) == 2:
			return os.WriteFile(args[1], file, 0o600)
		case isTerminal(a.Stdout):
			_, err = a.out.Write(file)
		default:
			_, err = a.Stdout.Write(file)
		}
		return err
	})
}
