package cli

import (
	"context"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"parley/infra/client"
	"parley/shared/api/chats"
)

func memoriesPath(endUser string) string { return endUserPath(endUser, "/memories") }

func memoryPath(endUser, id string) string { return memoriesPath(endUser) + client.Path("/%s", id) }

func (a *app) memoriesCommand() *cobra.Command {
	memories := resource[chats.Memory]{app: a, view: view[chats.Memory]{
		[]string{"ID", "DATE", "SPARK", "TEXT"},
		func(memory chats.Memory) []string {
			return []string{memory.ID, day(memory.UpdatedAt), memory.SparkID, memory.Text}
		},
	}}
	var spark string
	list := a.command("list END_USER", "List an end user's memories, newest first", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		return memories.showAll(ctx, memoriesPath(args[0]), url.Values{"sparkId": {spark}})
	})
	list.Aliases = []string{"ls"}
	filterFlag(list, &spark, "spark", "only this spark's")

	add := a.command("add END_USER SPARK TEXT", "Tell a spark something about an end user", cobra.ExactArgs(3), func(ctx context.Context, args []string) error {
		return memories.showReply(ctx, http.MethodPost, memoriesPath(args[0]), client.Object{"sparkId": args[1], "text": args[2]})
	})
	edit := a.command("edit END_USER MEMORY TEXT", "Correct a memory", cobra.ExactArgs(3), func(ctx context.Context, args []string) error {
		return memories.showReply(ctx, http.MethodPatch, memoryPath(args[0], args[1]), client.Object{"text": args[2]})
	})
	short := "Forget a memory, and keep the messages that it came from out of prompts"
	forget := a.command("delete END_USER MEMORY", short, cobra.ExactArgs(2), func(ctx context.Context, args []string) error {
		return a.act(ctx, http.MethodDelete, memoryPath(args[0], args[1]), "Deleted the memory "+args[1])
	})
	return group("memories", "Read and correct what sparks remember of end users", list, add, edit, forget)
}
