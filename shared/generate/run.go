package generate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"parley/shared/domain"
	"parley/shared/generate/cite"
	"parley/shared/metering"
)

// maxRepairs is how often a model is asked to mend a reply.
const maxRepairs = 2

// run is one answer in the making: calls to the model, until a reply is fit for the caller.
type run struct {
	Request
	engine    *Engine
	emit      func(Event)
	meter     *metering.Meter
	contract  *contract
	fallbacks []domain.Model
	budget    int // the prompt's, in tokens
	prompt    Prompt
	notices   string // what the model is told beside the question, of tools that it lacks
	tools     []Tool // those that the server runs, while they are on offer

	steps      []domain.Message // what this answer has added to the prompt
	content    strings.Builder
	stripper   cite.Stripper
	passages   []domain.Citation // all that the model has been given
	firstFound int               // where those start that this run's tools found
	outcome    domain.Outcome
	toolSteps  int
	toolRoom   int // tokens left for the tools' results
	newImages  atomic.Int32
	imageKeys  []string // the objects of those images
}

// Run answers a request. Its usage has been counted when the events end, and a
// run that fails leaves no file behind.
func (e *Engine) Run(ctx context.Context, request Request) Events {
	return Emitting(func(emit func(Event) bool) error {
		ctx, abandon := context.WithCancel(ctx)
		defer abandon()
		r, err := e.newRun(request)
		if err != nil {
			return err
		}
		defer r.meter.Wait()
		r.emit = func(event Event) {
			if !emit(event) {
				abandon()
			}
		}
		answer, err := r.answer(ctx)
		if err != nil && errors.Is(context.Cause(ctx), ErrCancelled) {
			r.outcome.Finish = domain.FinishCancelled
			answer, err = r.finish(""), nil
		}
		if err != nil {
			r.deleteFiles(ctx)
			// Whoever ended the run has the better reason.
			if reason, isGiven := errors.AsType[*domain.Error](context.Cause(ctx)); isGiven {
				return reason
			}
			return err
		}
		if answer, err = r.save(ctx, answer); err == nil {
			emit(Done{answer})
		} else if !domain.HasCode(err, domain.CodeUnavailable) {
			// After CodeUnavailable the turn may be stored, and need its files.
			r.deleteFiles(ctx)
		}
		return err
	})
}

// newRun checks a request, before any model is called.
func (e *Engine) newRun(request Request) (r *run, err error) {
	r = &run{Request: request, engine: e, budget: e.ContextTokens, toolRoom: e.ContextTokens / toolResultShare}
	if r.meter, err = e.parts.Models.For(r.Caller); err != nil {
		return nil, err
	}
	r.meter.IsSerial = !r.isStored() // a stored turn is counted while it is committed
	if err = r.applySettings(); err != nil {
		return nil, err
	}
	if r.contract, err = newContract(r.Options, e.schemas); err != nil || r.isStored() {
		return r, err
	}
	return r, r.acceptHistory()
}

func (r *run) question() domain.Message { return r.Messages[len(r.Messages)-1] }

func (r *run) answer(ctx context.Context) (answer domain.Message, err error) {
	if r.keepsPausesApart() {
		r.loadPauses(ctx)
	}
	if err := r.loadFiles(ctx); err != nil {
		return answer, err
	}
	if r.prompt, err = r.buildPrompt(ctx); err != nil {
		return answer, err
	}
	r.emit(r.prompt.Context)
	r.passages = slices.Clone(r.prompt.Passages)
	// The model is given again what its tools found before it paused, so that may be cited.
	for _, message := range r.Messages[lastQuestion(r.Messages)+1:] {
		if message.Pause != nil {
			r.passages = append(r.passages, message.Pause.Citations...)
		}
	}
	r.firstFound = len(r.passages)
	r.offerTools()
	return r.loop(ctx)
}

// save stores what outlasts the run: a stored turn, and the state of a paused tool loop.
func (r *run) save(ctx context.Context, answer domain.Message) (domain.Message, error) {
	if r.keepsPausesApart() {
		r.savePause(ctx, answer)
	}
	if r.isStored() {
		return r.Commit(r.asked(), answer)
	}
	return answer, nil
}

// loop calls the model until it gives an answer, or calls for the caller to run. In
// between it runs the server's tools, and asks for the repair of a reply that breaks the contract.
func (r *run) loop(ctx context.Context) (domain.Message, error) {
	for repairs := 0; ; {
		response, err := r.callModel(ctx)
		if err != nil {
			return domain.Message{}, err
		}
		// Asking again for what was refused only draws the refusal again.
		if response.Finish == domain.FinishFiltered {
			return r.finish(response.Message.Text()), nil
		}

		var problem *violation
		if step := r.withUsableCalls(response.Message); len(step.Calls()) > 0 {
			var calls []domain.ToolCall
			r.stripCalls(step)
			if calls, problem = r.takeCalls(ctx, step); len(calls) > 0 {
				return r.pause(step.Text(), calls), nil
			}
		} else {
			var text string
			if text, problem = r.checkText(step.Text()); problem == nil {
				r.outcome.IsJSON = r.Options.Format != nil
				return r.finish(text), nil
			}
			r.rejectText(step.Text(), problem)
		}
		if problem == nil {
			continue
		}
		if repairs++; repairs > maxRepairs {
			return domain.Message{}, domain.Errorf(domain.CodeInvalidOutput,
				"The model gave no valid reply in %d tries. %s", repairs, problem.cause)
		}
	}
}

func (r *run) rejectText(text string, problem *violation) {
	if strings.TrimSpace(text) != "" {
		r.steps = append(r.steps, domain.TextMessage(domain.RoleAssistant, text))
	}
	if r.outcome.Finish == domain.FinishLength {
		problem.cause, problem.remedy = problem.cause+" "+cutOff, problem.remedy+" Be briefer."
	}
	r.steps = append(r.steps, domain.TextMessage(domain.RoleUser, problem.forModel()))
}

// finish makes the answer from its last step's text, which is emitted now if it was held back.
func (r *run) finish(text string) domain.Message {
	if r.contract.buffersText() {
		r.write(text)
		r.endStep()
	}
	r.outcome.Citations = r.citations()
	if r.outcome.Finish == domain.FinishToolCalls {
		r.outcome.Finish = domain.FinishStop
	}
	answer := domain.TextMessage(domain.RoleAssistant, r.content.String())
	r.outcome.Model, r.outcome.Attachments, r.outcome.Excerpted = r.Options.Model, r.prompt.reports, r.prompt.excerpted
	answer.Outcome = &r.outcome
	return answer
}

// pause makes an answer that ends in calls to the caller's tools, with what the run needs to go on from their results.
func (r *run) pause(text string, calls []domain.ToolCall) domain.Message {
	answer := r.finish(text)
	r.outcome.Finish = domain.FinishToolCalls
	for i := range calls {
		answer.Parts = append(answer.Parts, domain.Part{Call: &calls[i]})
	}
	answer.Pause = &domain.Pause{
		Options: r.Options, IsModelDefault: r.IsModelDefault, Steps: r.steps,
		Citations: r.passages[r.firstFound:], SummaryThrough: r.Checkpoint.Through,
	}
	return answer
}
