// Package completion serves the stateless routes: a spark's completion, and the
// same in the shapes of OpenAI's Chat Completions.
package completion

import (
	"context"
	"net/http"

	"parley/shared/account"
	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/attachment"
	"parley/shared/domain"
	"parley/shared/generate"
)

type handlers struct {
	accounts *account.Service
	engine   *generate.Engine
	files    *attachment.Service
}

// Routes lists the group's routes.
func Routes(accounts *account.Service, engine *generate.Engine, files *attachment.Service) []api.Route {
	h := handlers{accounts, engine, files}
	return []api.Route{
		api.Handle(api.Route{
			Method: http.MethodPost, Path: "/api/v1/sparks/{sparkId}/completion", Name: "complete", Audience: api.AnyKey,
			Summary: "Answer a history that you keep", Events: answer.EventsDescription, IsLenient: true,
		}, h.complete),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: "/api/v1/openai/models", Name: "openAIModels", Audience: api.AnyKey,
			Summary: "List your sparks as OpenAI models",
		}, h.listModels),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: "/api/v1/openai/models/{sparkId}", Name: "openAIModel", Audience: api.AnyKey,
			Summary: "Read a spark as an OpenAI model",
		}, getModel),
		api.Handle(api.Route{
			Method: http.MethodPost, Path: "/api/v1/openai/chat/completions", Name: "openAIComplete", Audience: api.AnyKey,
			Summary: "Answer in OpenAI's shapes, with a spark as the model",
			Events:  "With stream: chat.completion.chunk objects, then [DONE].",
		}, h.completeAsOpenAI),
	}
}

// Request is a stateless completion.
type Request struct {
	Messages  []answer.Message `json:"messages,omitzero" doc:"At most 1,000. With none, the spark introduces itself."`
	EndUserID api.EndUserID    `json:"endUserId,omitzero" doc:"Whose uploads a path means. Their erasure reaches what the completion leaves for a day."`
	answer.ModelChoice
	answer.Options
}

// Subject names the end user.
func (r *Request) Subject() domain.Subject { return domain.Subject{EndUserID: string(r.EndUserID)} }

func (h handlers) complete(ctx context.Context, call *api.Call, body Request) (answer.Reply, error) {
	spark, err := call.Spark()
	if err != nil {
		return answer.Reply{}, err
	}
	request, err := body.request(call, spark)
	if err != nil {
		return answer.Reply{}, err
	}
	responder := answer.Responder{Call: call, Files: h.files, IsStream: body.Stream, IDOf: func(int64) string { return answer.NewMessageID() }}
	return responder.Respond(ctx, h.engine.Run(call.UntilClientLeaves(ctx), request))
}

func (r Request) request(call *api.Call, spark domain.SparkView) (request generate.Request, err error) {
	request = generate.Request{Caller: call.Caller, Spark: spark, EndUserID: string(r.EndUserID), Stream: r.Stream}
	if request.Options, err = r.Domain(r.ModelChoice); err != nil {
		return request, err
	}
	request.Messages, err = answer.History(r.Messages)
	return request, err
}
