package generate

import (
	"cmp"
	"context"
	"slices"

	"parley/shared/domain"
	"parley/shared/llm"
)

// stepBreak parts the text of one step from that of the step before.
const stepBreak = "\n\n"

// minContextTokens is as far as a prompt is shrunk for a provider that finds it too long.
const minContextTokens = 1000

// Model is the one that a request asks first: its own, or its spark's, its team's or the stage's.
func (e *Engine) Model(request Request) (domain.Model, error) {
	named := cmp.Or(request.Options.Model, request.Spark.Settings.Model)
	return e.parts.Models.Resolve(named.Name, named.Provider, request.Caller.Team.PreferredProvider)
}

// Fallbacks are the models that a request asks when first, its Model, fails.
func (e *Engine) Fallbacks(request Request, first domain.Model) []domain.Model {
	if listed := request.Spark.Settings.FallbackModels; listed != nil || request.hasChosenModel() {
		return listed
	}
	return e.parts.Models.DefaultFallbacks(first)
}

// hasChosenModel reports whether the request, its spark or its team said where its text goes.
func (r Request) hasChosenModel() bool {
	return !r.IsModelDefault && (!r.Options.Model.IsZero() || !r.Spark.Settings.Model.IsZero() || r.Caller.Team.PreferredProvider != "")
}

// applySettings completes the request's options from its spark and the stage.
func (r *run) applySettings() (err error) {
	settings, sampling := r.Spark.Settings, &r.Options.Sampling
	r.IsModelDefault = !r.hasChosenModel()
	if r.Options.Model, err = r.engine.Model(r.Request); err != nil {
		return err
	}
	r.fallbacks = r.engine.Fallbacks(r.Request, r.Options.Model)

	sampling.Temperature = cmp.Or(sampling.Temperature, settings.Temperature)
	if limit := settings.MaxOutputTokens; limit > 0 {
		sampling.MaxOutputTokens = min(cmp.Or(sampling.MaxOutputTokens, limit), limit)
	}
	return nil
}

// callModel makes one step. Text that needs no check is emitted as it comes.
func (r *run) callModel(ctx context.Context) (llm.Response, error) {
	before := r.content.Len()
	write := func(text string) {
		if text != "" && before > 0 && r.content.Len() == before {
			r.write(stepBreak)
		}
		r.write(text)
	}
	for {
		request := r.modelRequest()
		if r.Stream && !r.contract.buffersText() {
			request.OnText = write
		}
		response, err := r.meter.Generate(ctx, request)
		if err != nil && r.content.Len() == before && r.adaptTo(ctx, err) {
			continue
		}
		if err == nil && request.OnText == nil && !r.contract.buffersText() {
			write(response.Message.Text())
		}
		r.endStep()
		// A model that has taken over also finishes the answer.
		if !response.Model.IsZero() && response.Model != r.Options.Model {
			r.fallbacks, r.Options.Model = append(slices.Clip(r.fallbacks), r.Options.Model), response.Model
		}
		r.outcome.Usage, r.outcome.Finish, r.outcome.Ignored = r.outcome.Usage.Plus(response.Usage), response.Finish, response.Ignored
		return response, err
	}
}

func (r *run) modelRequest() llm.Request {
	request := llm.Request{
		Options: r.Options, Fallbacks: r.fallbacks, System: r.prompt.System, Messages: append(slices.Clip(r.prompt.Messages), r.steps...),
		CacheKey:   cmp.Or(r.ConversationID, r.Spark.ID, r.Caller.Account.ID),
		MayBeEmpty: len(r.outcome.Images) > 0,
		OnAttempt:  func(attempt llm.Attempt) { r.emit(Attempt(attempt)) },
	}
	// The next turn has this question without its context, but a tool loop repeats all of it.
	request.Stable = len(request.Messages) - 1
	if request.Messages[request.Stable].Role == domain.RoleTool {
		request.Stable++
	} else if r.isStored() && r.isSlowPaced() {
		request.Stable = llm.PersonaOnly
	}
	if request.Choice.Mode == domain.ToolsNone || len(request.Tools) == 0 {
		request.Tools, request.Choice = nil, domain.ToolChoice{}
	}
	request.Tools = slices.Clip(request.Tools)
	for _, tool := range r.tools {
		request.Tools = append(request.Tools, tool.Definition())
	}
	return request
}

// isSlowPaced reports whether this question and the one before each came after the
// provider's cache had expired. The next is likely to as well, and a write to the cache costs
// more than plain input. One pause alone is as likely to begin a sitting.
func (r *run) isSlowPaced() bool {
	messages := r.Messages
	for range 2 {
		asked := lastQuestion(messages)
		if asked < 1 || messages[asked].CreatedAt.Sub(messages[asked-1].CreatedAt) < llm.CacheLifetime(r.Options.Model.Provider) {
			return false
		}
		messages = messages[:asked]
	}
	return true
}

// adaptTo takes out of the prompt what Parley put there and a provider has
// refused, so that nothing stored locks a model out. It reports whether to ask again.
func (r *run) adaptTo(ctx context.Context, err error) bool {
	switch {
	case llm.IsToolsUnsupported(err):
		hadTools := len(r.tools) > 0
		r.tools = nil
		return hadTools
	case llm.IsPromptTooLong(err):
		return r.shrinkPrompt(ctx)
	}
	return domain.HasCode(err, domain.CodeProviderRefused) && r.prompt.removeOldImages()
}

// shrinkPrompt fits the prompt to a budget of two thirds its size, and reports whether it could.
func (r *run) shrinkPrompt(ctx context.Context) bool {
	size := r.prompt.Tokens()
	if r.budget = min(r.budget, size) * 2 / 3; r.budget < minContextTokens {
		return false
	}
	smaller, err := r.fitPrompt(ctx, r.prompt.Context)
	if err != nil || smaller.Tokens() >= size {
		return false
	}
	r.prompt, r.toolRoom = smaller, min(r.toolRoom, r.budget/toolResultShare)
	return true
}
