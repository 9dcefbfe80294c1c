package conversation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"parley/shared/conversation/recall"
	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/queue"
	"parley/shared/store"
	"parley/shared/telemetry"
)

// Turn is where in a conversation a request is answered.
type Turn struct {
	Conversation Snapshot
	// Fork, when set, is the parent: an assistant message, or zero for a new root.
	// ForkField is what the caller's API calls it.
	Fork      *int64
	ForkField string
	// CheckFork, when set, judges that parent, in place of the rule that it is the assistant's.
	// It is given the parent's Role, RequestID and IsDeleted, and not its content.
	CheckFork func(parent domain.Message) error
	// ResultsField is where the caller's API has the results of tool calls. If that
	// is a list of nothing else, CallIDField is what an entry calls its call's id.
	ResultsField, CallIDField string
	Idempotency               Idempotency
}

// AnyParent is the CheckFork of a turn that takes the place of a stored message, whatever came before that.
func AnyParent(domain.Message) error { return nil }

func (t Turn) parent() (int64, error) {
	parent := *cmp.Or(t.Fork, &t.Conversation.Head)
	if parent < 0 || parent > t.Conversation.Head {
		return 0, domain.Invalidf("%s names no message of this %s", t.ForkField, t.Conversation.Kind.Noun())
	}
	return parent, nil
}

// checkFork judges the end of the branch that the turn follows, if the caller chose it.
func (t Turn) checkFork(past branch) error {
	if t.Fork == nil || *t.Fork == 0 {
		return nil
	}
	switch parent := past.tip(); {
	case t.CheckFork != nil:
		return t.CheckFork(domain.Message{Role: parent.Role, RequestID: parent.RequestID, IsDeleted: parent.IsDeleted})
	case parent.Role != domain.RoleAssistant:
		return domain.Invalidf("%s must be an assistant message, and this is a %s message", t.ForkField, parent.Role)
	}
	return nil
}

// Send runs a request after the conversation's past, and stores its messages,
// of which most requests have one, with the answer. The last is from the user,
// or holds the results of tool calls. A failed turn leaves the history as it was.
//
// A lone message with a Seq is stored already, as the conversation's newest. The
// turn's Fork is then that message's parent, and only the answer is added.
func (s *Service) Send(ctx context.Context, turn Turn, request generate.Request) generate.Events {
	return generate.Emitting(func(emit func(generate.Event) bool) error { return s.send(ctx, turn, request, emit) })
}

func (s *Service) send(ctx context.Context, turn Turn, request generate.Request, emit func(generate.Event) bool) error {
	c := turn.Conversation.Conversation
	request.Earlier = len(request.Messages) - 1
	for i := range request.Messages {
		request.Messages[i].CreatedAt = s.store.Now()
	}
	parent, err := turn.parent()
	if err != nil {
		return err
	}
	var past branch
	var memory *endUserMemory
	running := store.RunningTurn{
		RequestID: request.Caller.RequestID, Earlier: request.Earlier, KeyDigest: store.KeyDigest(turn.Idempotency.Key), Fingerprint: turn.Idempotency.Fingerprint,
	}
	if request.Messages[0].Seq != 0 {
		running.Earlier = -1 // the question is stored already
	}
	held, err := s.takeLease(ctx, turn.Conversation, turn.Idempotency, running, func() (err error) {
		past, memory, err = s.readPast(ctx, turn.Conversation, parent, request)
		return err
	})
	if domain.HasCode(err, domain.CodeConflict) && request.Stream && running.KeyDigest != "" {
		return s.followRepeat(ctx, c, turn.Idempotency, err, emit)
	}
	if err != nil {
		return err
	}
	defer held.release(ctx)
	if held.record != nil {
		return s.repeat(ctx, held.conversation, held.record.Last, emit)
	}
	if err := turn.checkFork(past); err != nil {
		return err
	}
	if request.Messages[0].Role == domain.RoleTool {
		if past, err = s.resume(ctx, turn, past, &request); err != nil {
			return err
		}
	}
	emit(generate.Started{RunID: running.RequestID, Seq: running.AnswerSeq(c.Head)})
	return s.answer(ctx, held, parent, past, memory, request, emit)
}

// answer runs a turn that has the lease, and commits it.
func (s *Service) answer(
	ctx context.Context, held *heldLease, parent int64, past branch, memory *endUserMemory, request generate.Request, emit func(generate.Event) bool,
) (err error) {
	ctx, endWatch := context.WithCancel(ctx)
	defer endWatch()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c, text := held.conversation, &partialText{}
	go watch(ctx, held.lease, c, text, stop)

	telemetry.Count(ctx, telemetry.SummaryLag, len(past.backlog))
	if past.mustCatchUp(request.Messages[0].Role, s.engine.ContextTokens) {
		if past, err = s.catchUp(running, request, c, past); errors.Is(context.Cause(running), generate.ErrCancelled) {
			past.backlog = nil // no model will be asked
		} else if err != nil {
			return err
		}
	}
	if request, err = s.withPast(ctx, c, past, memory, request); err != nil {
		return err
	}
	var forget *forgetTool
	if memory != nil && s.engine.MayOffer(request, domain.ToolForget) {
		forget = &forgetTool{chatsSource: chatsSource{memory, past.checkpoint}, messages: request.Messages}
		request.Tools = append(request.Tools, forget)
	}
	trace := s.engine.NewTrace(request)
	request.Commit = func(asked []domain.Message, answer domain.Message) (domain.Message, error) {
		turn := append(slices.Clip(asked), answer)
		forget.hideTurn(turn[request.Earlier:], &trace)
		added := turn
		if stored := turn[0].Seq; stored != 0 {
			parent, added = stored, turn[1:]
		}
		err := held.commit(ctx, request.Caller, parent, added, &trace)
		switch {
		case err != nil:
		case memory != nil || held.isRemembered:
			s.queue(ctx, c, queue.Job{Kind: rememberJob}, 0)
		case c.Head == 0 && request.Earlier > 0:
			// A client that brings its own history may never come back to this chat, and a summary would be paid for in vain.
		default:
			s.queueFold(ctx, c, past, turn)
		}
		return turn[len(turn)-1], err
	}
	for event, err := range s.engine.Run(running, request) {
		if piece, isText := event.(generate.Text); isText {
			text.add(piece)
		}
		// The model is about to be asked again. A turn that has forgotten something itself must still say so.
		if _, isResult := event.(generate.ToolResult); isResult && !forget.wasUsed() {
			if err := held.checkContextCurrent(ctx, memory, trace); err != nil {
				stop(err)
			}
		}
		if generate.Record(&trace, event); err != nil || !emit(event) {
			return err
		}
	}
	return nil
}

// withPast puts all of a branch before a request's message: in full, or in its summary and for recall.
func (s *Service) withPast(ctx context.Context, c domain.Conversation, past branch, memory *endUserMemory, request generate.Request) (generate.Request, error) {
	messages, err := s.load(ctx, c, slices.Concat(past.backlog, past.window[:len(past.window)-len(past.loaded)]))
	request.Messages = slices.Concat(messages, past.loaded, request.Messages)
	request.Options.AddFilters(c.Filter)
	request.ConversationID, request.EndUserID, request.Checkpoint = c.ID, c.EndUserID, past.checkpoint
	if recall.IsOutdated(past.checkpoint.Index) {
		s.queueReindex(ctx, c, past.checkpoint)
	}
	if memory != nil {
		isForking := len(past.window) == 0 || past.tip().Seq != c.Head
		request.Sources = append(request.Sources, memoriesSource{memory, isForking})
	}
	if memory != nil && len(memory.own.Index.Data) > 0 {
		request.Sources = append(request.Sources, chatsSource{memory, past.checkpoint})
	} else if len(past.checkpoint.Index) > 0 {
		request.Sources = append(request.Sources, recallSource{s, c, past.checkpoint})
	}
	return request, err
}

// resume goes on with a tool loop: the request inherits what it leaves unsaid,
// and the branch gets the summary that the loop began with, since providers
// bind their state to that prompt.
func (s *Service) resume(ctx context.Context, turn Turn, past branch, request *generate.Request) (branch, error) {
	c, field := turn.Conversation.Conversation, turn.ResultsField
	tip, err := s.store.Load(ctx, c, past.window[max(len(past.window)-1, 0):])
	if err != nil {
		return past, err
	}
	if len(tip) == 0 || len(tip[0].Calls()) == 0 {
		return past, domain.Invalidf("%s has a tool's result, but no tool call is open", field)
	}
	calls, results := tip[0].Calls(), request.Messages[0].Results()
	switch paired, stray := domain.PairResults(calls, results); {
	case stray >= 0 && turn.CallIDField != "":
		return past, domain.Invalidf("%s[%d].%s '%s' answers no open call",
			field, stray, turn.CallIDField, domain.Clip(results[stray].CallID, domain.MaxNameLength))
	case stray >= 0:
		return past, domain.Invalidf("%s has a result for '%s', which answers no open call", field, domain.Clip(results[stray].CallID, domain.MaxNameLength))
	case slices.Contains(paired, nil):
		return past, domain.Invalidf("%s has no result for the call '%s'", field, calls[slices.Index(paired, nil)].ID)
	case tip[0].Pause == nil || request.Earlier > 0:
		// The calls were written elsewhere, or the request goes on past their loop.
		return past, nil
	}
	pause, options := tip[0].Pause, &request.Options
	request.IsModelDefault = options.Model.IsZero() && pause.IsModelDefault
	options.AddFilters(pause.Options.Filters...)
	options.Sampling = options.Sampling.Or(pause.Options.Sampling)
	options.Model, options.Format = cmp.Or(options.Model, pause.Options.Model), cmp.Or(options.Format, pause.Options.Format)
	if options.Tools == nil {
		options.Tools = pause.Options.Tools
		options.Choice.Single = options.Choice.Single || pause.Options.Choice.Single
	}
	if past.checkpoint.Through > pause.SummaryThrough {
		past, err = s.readBranch(ctx, c, tip[0].Seq, pause.SummaryThrough)
	}
	past.loaded = tip
	return past, err
}
