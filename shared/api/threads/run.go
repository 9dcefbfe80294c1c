package threads

import (
	"context"
	"net/http"
	"strings"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/conversation"
	"parley/shared/domain"
	"parley/shared/generate"
)

// runSuffix ends the last segment of an agent's run route. Neither API Gateway
// nor net/http has parameters for part of a segment.
const runSuffix = ":run"

const runEvents = "Unless stream is false: metadata, response.status, response.text.delta, response.text.annotation, response.text, " +
	"response.tool_use, metadata, response and done; or error."

func (h handlers) runRoutes() []api.Route {
	const agent, run = "/api/v2/databases/{database}/schemas/{schema}/agents/{agent}", "/api/v2/cortex/agent/runs/{runId}"
	starting := func(path, suffix, name, summary string) api.Route {
		return api.Route{
			Method: http.MethodPost, Path: path, Suffix: suffix, Name: name, Summary: summary, Audience: api.AnyKey,
			Params: answer.IdempotencyParams(), Events: runEvents,
			Subject: func(r *http.Request) domain.Subject {
				return domain.Subject{SparkRef: strings.TrimSuffix(r.PathValue("agent"), runSuffix)}
			},
		}
	}
	ofRun := func(method, path, name, summary string) api.Route {
		return api.Route{
			Method: method, Path: run + path, Name: name, Summary: summary, Audience: api.AnyKey,
			Subject: func(r *http.Request) domain.Subject {
				thread, _, _ := parseRunID(r.PathValue("runId"))
				return thread.subject()
			},
		}
	}
	replay := ofRun(http.MethodGet, "", "replayRun", "Follow a run, or stream a stored one again")
	replay.Status, replay.Events = http.StatusOK, "Always: the events of a run."
	replay.Params = []api.Param{{Name: "starting_after", IsInteger: true, Description: "Only what followed this sequence_number."}}
	return []api.Route{
		api.Handle(starting("/api/v2/cortex/agent:run", "", "runInline", "Run with inline instructions"), h.runInline),
		api.Handle(starting(agent, runSuffix, "runAgent", "Run the spark with this id or slug"), h.runAgent),
		api.Handle(starting(agent+"/versions/{version}", runSuffix, "runAgentVersion", "The same; a spark has one version, LIVE"), h.runAgentVersion),
		api.Handle(replay, h.replay),
		api.Handle(ofRun(http.MethodPost, "/cancel", "cancelRun", "Stop a run, and store its text so far; 409 once it has ended"), h.cancel),
		api.Handle(ofRun(http.MethodPost, "/steer", "steerRun", "Always 409: a run cannot be steered"), h.refuseSteering),
		api.Handle(ofRun(http.MethodDelete, "/steer/{steerId}", "unsteerRun", "Always 409: a run cannot be steered"), h.refuseSteering),
	}
}

func (h handlers) runInline(ctx context.Context, call *api.Call, request Run) (RunResponse, error) {
	return h.run(ctx, call, request, domain.SparkView{})
}

func (h handlers) runAgent(ctx context.Context, call *api.Call, request Run) (RunResponse, error) {
	if !strings.HasSuffix(call.Request.URL.Path, runSuffix) {
		return RunResponse{}, domain.NotFound("Route")
	}
	spark, err := call.Spark()
	if err != nil {
		return RunResponse{}, err
	}
	return h.run(ctx, call, request, spark)
}

func (h handlers) run(ctx context.Context, call *api.Call, request Run, spark domain.SparkView) (RunResponse, error) {
	events, err := h.start(ctx, call, request, spark)
	if err != nil {
		return RunResponse{}, err
	}
	var stream *runStream
	if request.isStream() {
		stream = &runStream{events: call.Events(), thread: request.ThreadID}
	}
	response, err := h.respond(ctx, request.ThreadID, events, stream)
	// A client that asked for a background run reads it through its id.
	if request.Background && request.ThreadID != 0 {
		response.Role, response.Content = "", nil
	}
	return response, err
}

// respond reads a run to its end. stream may be nil.
func (h handlers) respond(ctx context.Context, thread ID, events generate.Events, stream *runStream) (RunResponse, error) {
	var onEvent func(generate.Event)
	if stream != nil {
		defer stream.stop()
		onEvent = stream.sendEvent
	}
	message, err := generate.Collect(events, onEvent)
	if err != nil {
		return RunResponse{}, err
	}
	response, err := h.response(ctx, thread, message)
	if err == nil && stream != nil {
		stream.finish(response)
	}
	return response, err
}

func (h handlers) start(ctx context.Context, call *api.Call, run Run, spark domain.SparkView) (_ generate.Events, err error) {
	request := generate.Request{Caller: call.Caller, Spark: spark, Instructions: run.Instructions.text, Stream: run.isStream()}
	turn := conversation.Turn{
		Fork: (*int64)(run.ParentMessageID), ForkField: "parent_message_id", ResultsField: "messages", Idempotency: answer.Idempotency(call),
	}
	if run.ThreadID != 0 {
		if turn.Conversation, err = call.Conversation(domain.KindThread); err != nil {
			return nil, err
		}
	}
	if request.Options, err = run.options(); err != nil {
		return nil, err
	}
	switch request.Messages, err = historyOf(run.Messages); {
	case err != nil:
		return nil, err
	case run.ThreadID == 0 && turn.Fork != nil && *turn.Fork != 0:
		return nil, domain.Invalidf("parent_message_id needs a thread_id")
	case run.ThreadID == 0:
		return h.engine.Run(call.UntilClientLeaves(ctx), request), nil
	case len(request.Messages) != 1 || request.Messages[0].Role == domain.RoleAssistant || request.Messages[0].IsEmpty():
		return nil, domain.Invalidf("messages must hold exactly one user message, of text or of tool results, in a thread")
	}
	return h.conversations.Send(ctx, turn, request), nil
}

// parseRunID reads "{thread id}-{user message id}".
func parseRunID(runID string) (thread, question ID, ok bool) {
	threadText, questionText, _ := strings.Cut(runID, "-")
	thread, isThread := parseID(threadText)
	question, isQuestion := parseID(questionText)
	return thread, question, isThread && isQuestion
}

// namedRun is the run that a path names.
type namedRun struct {
	threadID  ID
	thread    conversation.Snapshot
	isRunning bool
	answer    domain.Message // once it has ended
}

func (h handlers) namedRun(ctx context.Context, call *api.Call) (run namedRun, err error) {
	threadID, question, ok := parseRunID(call.Request.PathValue("runId"))
	if !ok {
		return run, domain.Invalidf("The run id must be a thread's id, '-' and a user message's id")
	}
	if run.thread, err = call.Conversation(domain.KindThread); err != nil {
		return run, err
	}
	run.threadID, run.isRunning = threadID, int64(question) == run.thread.Head+1 && h.conversations.IsRunning(run.thread)
	if run.isRunning {
		return run, nil
	}
	run.answer, err = h.conversations.Message(ctx, run.thread.Conversation, int64(question)+1)
	if domain.HasCode(err, domain.CodeNotFound) || err == nil && run.answer.Outcome == nil {
		err = domain.NotFound("Run")
	}
	return run, err
}

func (h handlers) replay(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	after, err := call.QueryInteger("starting_after", 0, 0, maxID)
	if err != nil {
		return none, err
	}
	run, err := h.namedRun(ctx, call)
	if err != nil {
		return none, err
	}
	events := conversation.Replay(run.answer)
	if run.isRunning {
		events = h.conversations.Follow(call.UntilClientLeaves(ctx), run.thread)
	}
	_, err = h.respond(ctx, run.threadID, events, &runStream{events: call.Events(), thread: run.threadID, after: after})
	return none, err
}

func (h handlers) cancel(ctx context.Context, call *api.Call, _ api.Nothing) (RunResponse, error) {
	run, err := h.namedRun(ctx, call)
	if err != nil {
		return RunResponse{}, err
	}
	if !run.isRunning {
		return RunResponse{}, domain.Errorf(domain.CodeConflict, "The run has already ended")
	}
	return h.respond(ctx, run.threadID, h.conversations.Cancel(ctx, run.thread), nil)
}

func (h handlers) refuseSteering(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	if _, err := h.namedRun(ctx, call); err != nil {
		return none, err
	}
	return none, domain.Errorf(domain.CodeConflict, "A run cannot be steered: cancel it, and send another message")
}
