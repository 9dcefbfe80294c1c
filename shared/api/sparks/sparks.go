// Package sparks serves the routes that manage personas and their sharing.
package sparks

import (
	"context"
	"net/http"

	"parley/shared/account"
	"parley/shared/api"
	"parley/shared/domain"
	"parley/shared/purge"
	"parley/shared/spark"
)

type handlers struct {
	accounts *account.Service
	sparks   *spark.Service
	purge    *purge.Service
}

// Routes lists the group's routes.
func Routes(accounts *account.Service, sparks *spark.Service, deletions *purge.Service) []api.Route {
	h := handlers{accounts, sparks, deletions}
	const all, one, share = "/api/v1/sparks", "/api/v1/sparks/{sparkId}", "/api/v1/sparks/{sparkId}/shares/{accountId}"
	return []api.Route{
		api.Handle(api.Route{Method: http.MethodPost, Path: all, Name: "createSpark", Summary: "Create a spark", Status: http.StatusCreated, IsLenient: true}, h.create),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: all, Name: "listSparks", Summary: "List your own, shared and team sparks",
			Params: api.PageParams(api.Param{Name: "search", Description: "Text in the name, slug, discipline or description."}),
		}, h.list),
		api.Handle(api.Route{Method: http.MethodGet, Path: one, Name: "getSpark", Summary: "Read a spark"}, h.get),
		api.Handle(api.Route{Method: http.MethodPut, Path: one, Name: "updateSpark", Summary: "Change the given fields of a spark"}, h.update),
		api.Handle(api.Route{Method: http.MethodDelete, Path: one, Name: "deleteSpark", Summary: "Delete a spark and its knowledge"}, h.delete),
		api.Handle(api.Route{Method: http.MethodPut, Path: share, Name: "shareSpark", Summary: "Share a spark with a teammate"}, h.share),
		api.Handle(api.Route{Method: http.MethodDelete, Path: share, Name: "unshareSpark", Summary: "Stop sharing a spark"}, h.unshare),
	}
}

// Spark is a persona.
type Spark struct {
	ID           string   `json:"id"`
	Slug         *string  `json:"slug"`
	Name         string   `json:"name"`
	Discipline   *string  `json:"discipline"`
	Description  *string  `json:"description"`
	SystemPrompt *string  `json:"systemPrompt,omitzero" doc:"Only for the owner."`
	IsPublic     bool     `json:"isPublic"`
	TeamID       *string  `json:"teamId"`
	OwnerID      string   `json:"ownerId"`
	CreatedAt    api.Time `json:"createdAt"`
	UpdatedAt    api.Time `json:"updatedAt"`
	Settings
}

// SparkFields are the fields that an owner sets.
type SparkFields struct {
	Name         api.Optional[string] `json:"name,omitzero" doc:"Required on creation."`
	Slug         api.Optional[string] `json:"slug,omitzero" doc:"Unique among your sparks; stands for the id in your calls."`
	Discipline   api.Optional[string] `json:"discipline,omitzero"`
	Description  api.Optional[string] `json:"description,omitzero"`
	SystemPrompt api.Optional[string] `json:"systemPrompt,omitzero"`
	IsPublic     api.Optional[bool]   `json:"isPublic,omitzero" doc:"Any account of the stage may talk to it."`
	TeamID       api.Optional[string] `json:"teamId,omitzero" doc:"Your team, whose members may then talk to it."`
	SettingsFields
}

func (f SparkFields) apply(spark *domain.Spark) {
	f.Name.Apply(&spark.Name)
	f.Slug.Apply(&spark.Slug)
	f.Discipline.Apply(&spark.Discipline)
	f.Description.Apply(&spark.Description)
	f.SystemPrompt.Apply(&spark.SystemPrompt)
	f.IsPublic.Apply(&spark.IsPublic)
	f.TeamID.Apply(&spark.TeamID)
	f.SettingsFields.apply(&spark.Settings)
}

func wire(caller domain.Caller, spark domain.Spark) Spark {
	shown := Spark{
		ID: spark.ID, Slug: api.OrNull(spark.Slug), Name: spark.Name, Discipline: api.OrNull(spark.Discipline),
		Description: api.OrNull(spark.Description), IsPublic: spark.IsPublic, TeamID: api.OrNull(spark.TeamID),
		OwnerID: spark.OwnerID, CreatedAt: api.Time(spark.CreatedAt), UpdatedAt: api.Time(spark.UpdatedAt),
	}
	if spark.OwnerID == caller.Account.ID {
		shown.SystemPrompt = &spark.SystemPrompt
		shown.Settings = wireSettings(spark.Settings)
	}
	return shown
}

func (h handlers) create(ctx context.Context, call *api.Call, fields SparkFields) (api.Data[Spark], error) {
	spark, err := h.sparks.Create(ctx, call.Caller, fields.apply)
	return api.Data[Spark]{Data: wire(call.Caller, spark)}, err
}

func (h handlers) list(ctx context.Context, call *api.Call, _ api.Nothing) (api.List[Spark], error) {
	return api.Paged(call,
		func(page domain.PageRequest) (domain.Page[domain.Spark], error) {
			sparks, err := h.accounts.Sparks(ctx, call.Caller, call.Query("search"), page)
			if err == nil {
				err = h.sparks.ClearDeletedTeams(ctx, call.Caller, sparks.Items)
			}
			return sparks, err
		},
		func(spark domain.Spark) Spark { return wire(call.Caller, spark) },
	)
}

func (h handlers) get(ctx context.Context, call *api.Call, _ api.Nothing) (api.Data[Spark], error) {
	spark, err := call.Spark()
	if err != nil {
		return api.Data[Spark]{}, err
	}
	return h.reply(ctx, call.Caller, spark.Spark)
}

func (h handlers) update(ctx context.Context, call *api.Call, fields SparkFields) (api.Data[Spark], error) {
	spark, err := h.sparks.Update(ctx, call.Pass, fields.apply)
	if err != nil {
		return api.Data[Spark]{}, err
	}
	return h.reply(ctx, call.Caller, spark)
}

// reply shows a stored spark, whose team may have been deleted since.
func (h handlers) reply(ctx context.Context, caller domain.Caller, spark domain.Spark) (api.Data[Spark], error) {
	sparks := []domain.Spark{spark}
	err := h.sparks.ClearDeletedTeams(ctx, caller, sparks)
	return api.Data[Spark]{Data: wire(caller, sparks[0])}, err
}

func (h handlers) delete(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	return none, h.purge.DeleteSpark(ctx, call.Pass)
}

func (h handlers) share(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	return none, h.sparks.Share(ctx, call.Pass, call.Request.PathValue("accountId"))
}

func (h handlers) unshare(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	return none, h.sparks.Unshare(ctx, call.Pass, call.Request.PathValue("accountId"))
}
