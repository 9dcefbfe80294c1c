package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"parley/infra/client"
	"parley/shared/api"
	"parley/shared/api/accounts"
)

const mePath = "/api/v1/auth/me"

func (a *app) me(ctx context.Context) (accounts.Account, error) {
	return client.Data[accounts.Account](ctx, a.stage, http.MethodGet, mePath, nil)
}

func (a *app) keysCommand() *cobra.Command {
	keys := resource[accounts.Key]{
		app: a, noun: "key", path: "/api/v1/api-keys",
		view: view[accounts.Key]{[]string{"ID", "NAME", "SCOPE", "CREATED"}, func(key accounts.Key) []string {
			return []string{key.ID, key.Name, string(key.Scope), day(key.CreatedAt)}
		}},
		fields: fields{{flag: "scope", member: "scope", usage: "full (the default), or chat for a key that can only converse and upload"}},
		secret: func(key accounts.Key) string { return key.Key },
	}
	revoke := a.command("revoke ID", "Revoke a key, from the next request on", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		return a.act(ctx, http.MethodDelete, keys.one(args[0]), "Revoked the key "+args[0])
	})
	return group("keys", "Manage your API keys", keys.list("List your keys", nil), keys.create("Create a key"), revoke)
}

func (a *app) accountsCommand() *cobra.Command {
	headings := []string{"ID", "NAME", "ADMIN", "TEAM", "RATE LIMIT", "TOKEN LIMIT", "END USER RATE", "END USER TOKENS", "RETENTION"}
	all := resource[accounts.Account]{
		app: a, noun: "account", path: "/api/v1/admin/accounts",
		view: view[accounts.Account]{headings, func(account accounts.Account) []string {
			return []string{
				account.ID, account.Name, fmt.Sprint(account.IsAdmin), orDash(account.TeamID), orDash(account.RateLimit), orDash(account.MonthlyTokenLimit),
				fmt.Sprint(account.EndUserRateLimit), orDash(account.EndUserMonthlyTokenLimit), orDash(account.RetentionDays),
			}
		}},
		fields: fields{
			{flag: "team", member: "teamId", usage: "the id of its team"},
			{flag: "rate-limit", member: "rateLimit", usage: "requests a minute, in place of the stage's default", parse: parseLimit},
			{flag: "token-limit", member: "monthlyTokenLimit", usage: "tokens a month", parse: parseLimit},
			{flag: "end-user-rate-limit", member: "endUserRateLimit", usage: "each end user's requests a minute, in place of 60", parse: parseLimit},
			{flag: "end-user-token-limit", member: "endUserMonthlyTokenLimit", usage: "each end user's tokens a month", parse: parseLimit},
			{flag: "retention-days", member: "retentionDays", usage: "delete every chat and thread this long after its last activity", parse: parseLimit},
		},
		secret: func(account accounts.Account) string { return account.Key },
	}
	me := a.command("me", "Show the account that your key belongs to", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return all.showReply(ctx, http.MethodGet, mePath, nil)
	})
	return group("accounts", "Manage accounts, as an admin", me, all.list("List the accounts", nil),
		all.create("Create an account and its first key"), all.update(http.MethodPatch), all.delete("Delete an account and all that it holds"))
}

func (a *app) teamsCommand() *cobra.Command {
	teams := resource[accounts.Team]{
		app: a, noun: "team", path: "/api/v1/admin/teams",
		view: view[accounts.Team]{[]string{"ID", "NAME", "PROVIDER", "CREATED"}, func(team accounts.Team) []string {
			return []string{team.ID, team.Name, orDash(team.PreferredProvider), day(team.CreatedAt)}
		}},
		fields: fields{{flag: "provider", member: "preferredProvider", usage: "openai, anthropic, google or bedrock: who answers its members' chats"}},
	}
	return group("teams", "Manage teams, as an admin", teams.list("List the teams", nil),
		teams.create("Create a team"), teams.update(http.MethodPatch), teams.delete("Dissolve a team; its accounts remain"))
}

func (a *app) usageCommand() *cobra.Command {
	headings := []string{"DATE", "MODEL", "REQUESTS", "INPUT", "OF THAT CACHED", "OUTPUT"}
	days := view[accounts.DailyUsage]{headings, func(use accounts.DailyUsage) []string {
		model := use.Model
		if use.Provider != "" {
			model = use.Provider + "/" + model
		}
		return []string{use.Date, model, fmt.Sprint(use.Requests), fmt.Sprint(use.InputTokens), fmt.Sprint(use.CachedInputTokens), fmt.Sprint(use.OutputTokens)}
	}}
	var from, to, endUser string
	command := a.command("usage", "Show your model calls and tokens by day", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		var reply api.Data[[]accounts.DailyUsage]
		request := client.Request{Method: http.MethodGet, Path: "/api/v1/usage", Query: url.Values{"from": {from}, "to": {to}, "endUserId": {endUser}}}
		if err := a.stage.Do(ctx, request, &reply); err != nil {
			return err
		}
		total := accounts.DailyUsage{Date: "total"}
		for _, use := range reply.Data {
			total.Requests += use.Requests
			total.InputTokens += use.InputTokens
			total.CachedInputTokens += use.CachedInputTokens
			total.OutputTokens += use.OutputTokens
		}
		return a.show(reply.Data, days.table(append(reply.Data, total)...))
	})
	command.Flags().StringVar(&from, "from", "", "the first UTC day, as 2027-01-02; by default 29 days before the last")
	command.Flags().StringVar(&to, "to", "", "the last UTC day; by default today")
	filterFlag(command, &endUser, "end-user", "only what was used for this end user")
	return command
}
