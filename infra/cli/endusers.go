package cli

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"parley/infra/client"
	"parley/shared/account"
	"parley/shared/api/chats"
)

func endUserPath(id, rest string) string { return client.Path("/api/v1/end-users/%s", id) + rest }

// filterFlag declares a flag that refuses "", so that an unset variable in a script does not select everything.
func filterFlag(command *cobra.Command, target *string, name, usage string) {
	command.Flags().Func(name, usage, func(value string) error {
		if *target = value; value == "" {
			return errors.New("give it a value, or leave it out")
		}
		return nil
	})
}

func (a *app) endUsersCommand() *cobra.Command {
	return group("end-users", "Manage the people who use your product", a.tokenCommand(), a.limitsCommand())
}

func (a *app) tokenCommand() *cobra.Command {
	var lifetime time.Duration
	filter := fields{{flag: "filter", member: "filter", usage: "name=value pairs, with commas, that knowledge must have", parse: parsePairs}}
	short := "Make a token that is safe in an end user's browser"
	command := a.commandWith(filter, "token END_USER SPARK...", short, cobra.MinimumNArgs(2), func(ctx context.Context, args []string, body client.Object) error {
		body["sparkIds"], body["expiresIn"] = args[1:], int64(lifetime/time.Second)
		token, err := client.Data[chats.Token](ctx, a.stage, http.MethodPost, endUserPath(args[0], "/tokens"), body)
		if err != nil {
			return err
		}
		a.notef("It expires at %s.", time.Time(token.ExpiresAt).Format(time.RFC3339))
		return a.show(token, token.Token+"\n")
	})
	command.Example = `  TOKEN=$(parley end-users token visitor-17 ada --expires-in 15m)`
	command.Flags().DurationVar(&lifetime, "expires-in", account.DefaultTokenLifetime, "how long it lasts, at most 24h")
	return command
}

func (a *app) limitsCommand() *cobra.Command {
	changeable := fields{
		{flag: "rate-limit", member: "rateLimit", usage: "requests with a token, a minute", parse: parseLimit},
		{flag: "token-limit", member: "monthlyTokenLimit", usage: "tokens a month", parse: parseLimit},
	}
	short := `Show or change an end user's own limits; "" restores the account's`
	return a.commandWith(changeable, "limits END_USER", short, cobra.ExactArgs(1), func(ctx context.Context, args []string, changes client.Object) error {
		method, body := http.MethodGet, any(nil)
		if len(changes) > 0 {
			method, body = http.MethodPut, changes
		}
		limits, err := client.Data[chats.Limits](ctx, a.stage, method, endUserPath(args[0], "/limits"), body)
		if err != nil {
			return err
		}
		return a.show(limits, columns([][]string{{"Rate limit", orDash(limits.RateLimit)}, {"Token limit", orDash(limits.MonthlyTokenLimit)}}))
	})
}

func (a *app) feedbackCommand() *cobra.Command {
	all := resource[chats.Feedback]{app: a, noun: "feedback", path: "/api/v1/feedback", view: view[chats.Feedback]{
		[]string{"DATE", "RATING", "END USER", "CHAT", "MESSAGE", "COMMENT"},
		func(feedback chats.Feedback) []string {
			return []string{
				day(feedback.UpdatedAt), string(feedback.Rating.Rating), orDash(feedback.EndUserID), feedback.ChatID, feedback.MessageID, feedback.Comment,
			}
		},
	}}
	var spark, rating string
	list := all.list("List the feedback in your chats, latest first", func() url.Values { return url.Values{"sparkId": {spark}, "rating": {rating}} })
	filterFlag(list, &spark, "spark", "only that on this spark's answers")
	filterFlag(list, &rating, "rating", "only up, or only down")
	return group("feedback", "Read what end users thought of the answers", list)
}
