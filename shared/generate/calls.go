package generate

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"parley/shared/domain"
	"parley/shared/schema"
)

// withUsableCalls drops the calls past the one that the caller allows, and
// gives each of the rest an id that the conversation has not had.
func (r *run) withUsableCalls(step domain.Message) domain.Message {
	step.Role = domain.RoleAssistant
	if len(step.Calls()) == 0 {
		return step
	}
	used := map[string]bool{"": true}
	for _, message := range slices.Concat(r.prompt.Messages, r.steps) {
		for _, call := range message.Calls() {
			used[call.ID] = true
		}
	}
	var parts []domain.Part
	hasCallerCall := false
	for _, part := range withoutBlanks(step.Parts) {
		if call := part.Call; call != nil {
			isCallers := r.tool(call.Name) == nil
			if isCallers && hasCallerCall && r.Options.Choice.Single {
				break
			}
			hasCallerCall = hasCallerCall || isCallers
			if used[call.ID] {
				call.ID = "call_" + rand.Text()
			}
			used[call.ID] = true
			if strings.TrimSpace(string(call.Arguments)) == "" {
				call.Arguments = []byte("{}")
			}
		}
		parts = append(parts, part)
	}
	step.Parts = parts
	return step
}

// takeCalls runs a step's calls to the server's tools and returns the caller's.
// If one of those is unfit, none is returned, and the model is told why.
func (r *run) takeCalls(ctx context.Context, step domain.Message) (forCaller []domain.ToolCall, problem *violation) {
	var forServer []domain.ToolCall
	var refusals []domain.ToolResult
	for i, part := range step.Parts {
		switch call := part.Call; {
		case call == nil:
			continue
		case r.tool(call.Name) != nil:
			forServer = append(forServer, *call)
		default:
			refusal := "Not run, because another call was refused. Make this call again."
			if own := r.contract.checkCall(*call, r.outcome.Finish); own != nil {
				refusal, problem = own.forModel(), own
			}
			forCaller = append(forCaller, *call)
			refusals = append(refusals, domain.ToolResult{CallID: call.ID, Content: refusal, IsError: true})
		}
		makeReplayable(&step.Parts[i])
	}
	results := r.runTools(ctx, forServer)
	r.steps = append(r.steps, step)
	if problem != nil || len(forCaller) == 0 {
		r.steps = append(r.steps, resultsOf(step.Calls(), append(results, refusals...)))
		return nil, problem
	}
	// The server's results wait in the Pause for the caller's to join them.
	if len(results) > 0 {
		r.steps = append(r.steps, domain.ResultsMessage(results))
	}
	return forCaller, nil
}

// makeReplayable mends a call that a provider wrote but would not take back.
// Its state goes, since that vouches for the call as it was written.
func makeReplayable(part *domain.Part) {
	if schema.ValidateObject(part.Call.Arguments) != nil {
		part.Call.Arguments, part.State = []byte("{}"), nil
	}
	if !IsToolName(part.Call.Name) {
		part.Call.Name, part.State = "unknown", nil
	}
}
