package llm

import (
	"context"
	"slices"
	"time"

	"parley/shared/domain"
)

// tokensPerImage is about what providers bill for a picture, read or generated.
const tokensPerImage = 1200

// Generate asks for a reply. Until some text has gone to OnText, a failure is
// followed at once by the next of the fallbacks; when all have failed, those
// whose failure is transient are retried, and at last Model's error is returned.
//
// A reply that fails after its first text, or is cancelled, comes with its
// error as far as it got. A reply that was filtered is no error, and has no calls.
func (r *Router) Generate(ctx context.Context, request Request) (Response, error) {
	chosen := request.Model
	_, chosenErr := providerAs[Provider](r, chosen, "generate text")
	if chosenErr != nil {
		return Response{}, chosenErr
	}
	models := r.candidates(request)
	hasFallbacks := len(models) > 1
	for round := 1; ; round++ {
		var retryable []domain.Model
		var wait time.Duration
		for _, request.Model = range models {
			response, err := r.generateWith(ctx, request)
			if hasFallbacks && ctx.Err() == nil {
				r.outages.record(request.Model, err)
			}
			isDelivered := request.OnText != nil && response.Message.Text() != ""
			if err == nil || isDelivered || ctx.Err() != nil {
				return response, err
			}
			if request.Model == chosen {
				if chosenErr = err; !IsProviderFault(err) {
					return response, err
				}
			}
			if isRetryable(err) {
				retryable, wait = append(retryable, request.Model), max(wait, failureOf(err).retryAfter)
			}
		}
		if models = retryable; len(models) == 0 || !backOff(ctx, round, wait) {
			return Response{Model: chosen}, chosenErr
		}
	}
}

// generateWith asks request.Model, and once more if it refuses a strict schema.
func (r *Router) generateWith(ctx context.Context, request Request) (Response, error) {
	var response Response
	attempt := r.attempt(ctx, func(ctx context.Context) (result, error) {
		var err error
		var made result
		response, made, err = generateOnce(ctx, r.providers[request.Model.Provider], request)
		return made, err
	})
	attempt.Model, response.Model, response.Usage = request.Model, request.Model, attempt.Usage
	if request.OnAttempt != nil {
		request.OnAttempt(attempt)
	}
	if failureOf(attempt.Err).class == badSchema && request.isStrict() && response.Message.Text() == "" {
		request.NonStrict = true
		return r.generateWith(ctx, request)
	}
	return response, attempt.Err
}

// generateOnce makes one call, and applies the stop sequences. If the call is a
// stream, the response's text is exactly what has gone to OnText.
func generateOnce(ctx context.Context, provider Provider, request Request) (Response, result, error) {
	text := &textFilter{stops: request.Sampling.Stop, onText: request.OnText}
	if len(text.stops) > 0 {
		ctx, text.onStop = context.WithCancel(ctx)
		defer text.onStop()
	}
	if request.OnText != nil {
		request.OnText = text.write
	}
	request.Tools = withinToolLimit(request.Tools, request.Choice.Name)
	response, err := provider.Generate(ctx, request)
	unwrapOverflowCalls(response.Message)
	made := result{reported: response.Usage, input: request.Tokens}
	if request.OnText == nil {
		text.write(response.Message.Text())
	}
	// Counting a whole reply that came with its usage would be wasted.
	if err != nil || response.Usage.OutputTokens == 0 {
		made.output = outputTokens(text.received.String(), response.Message.Calls())
	}

	switch {
	case text.isStopped:
		made.reported.OutputTokens = max(made.reported.OutputTokens, int64(made.output))
		response.Message, response.Finish, err = assistantText(text.close()), domain.FinishStop, nil
	case err != nil && text.sent == 0:
		response.Message = assistantText("")
	case err != nil, response.Finish == domain.FinishFiltered:
		response.Message = assistantText(text.close())
	case !request.MayBeEmpty && response.Message.IsEmpty() && !slices.ContainsFunc(response.Message.Parts, isImage):
		response.Message, err = assistantText(""), emptyReply(response.Finish, request.Sampling)
	default:
		text.close()
	}
	return response, made, err
}

func assistantText(text string) domain.Message {
	if text == "" {
		return domain.Message{Role: domain.RoleAssistant}
	}
	return domain.TextMessage(domain.RoleAssistant, text)
}

func isImage(part domain.Part) bool { return part.Image != nil }

func outputTokens(text string, calls []domain.ToolCall) int {
	tokens := domain.EstimateTokens(text)
	for _, call := range calls {
		tokens += domain.EstimateTokens(call.Name) + domain.EstimateTokens(string(call.Arguments))
	}
	return tokens
}

// Tokens estimates the size of the whole prompt, with its tools, format and pictures.
func (r Request) Tokens() int {
	tokens := 0
	for _, block := range r.System {
		tokens += domain.EstimateTokens(block)
	}
	for _, message := range r.Messages {
		tokens += message.Tokens()
		for _, part := range message.Parts {
			if isImage(part) {
				tokens += tokensPerImage
			}
		}
	}
	for _, tool := range r.Tools {
		tokens += domain.EstimateTokens(tool.Name + tool.Description + string(tool.Parameters))
	}
	if r.Format != nil {
		tokens += domain.EstimateTokens(string(r.Format.Schema))
	}
	return tokens
}

// isStrict reports whether a provider may be asked to enforce some schema.
func (r Request) isStrict() bool {
	hasSchema := r.Format != nil && r.Format.Schema != nil
	return !r.NonStrict && (hasSchema || slices.ContainsFunc(r.Tools, func(tool domain.Tool) bool { return tool.Strict }))
}
