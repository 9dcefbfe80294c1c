package panel

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"parley/shared/conversation"
	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/store"
)

// How much of a request's time the steps after the answers are left.
const (
	themesTime = 40 * time.Second
	commitTime = 8 * time.Second
)

// Request is one question to a panel.
type Request struct {
	Caller   domain.Caller
	Panel    store.Conversation
	Question domain.Question
	// GroupIDs narrows the panel's groups; nil is all.
	GroupIDs []string
	// Model wins over each spark's own.
	Model       domain.Model
	Idempotency conversation.Idempotency
}

// Event is a step of an ask: a Started, Answered, Failed or Aggregating.
type Event any

// Started says how many sparks are asked, and what.
type Started struct {
	Total    int
	Question domain.Question
}

// Answered is a spark's answer, with the first of the asked groups that it is in.
type Answered struct {
	domain.Answer
	GroupName string
}

// Failed is a spark that gives no answer.
type Failed domain.Failure

// Aggregating follows the last spark.
type Aggregating struct{}

// Ask asks each spark that has not answered under the request's key, and stores
// the result. It fails, and stores none, only if no spark has answered.
func (s *Service) Ask(ctx context.Context, request Request, emit func(Event)) (ask domain.Ask, err error) {
	if err := cmp.Or(checkQuestion(request.Question), request.Idempotency.Check()); err != nil {
		return ask, err
	}
	if !request.Model.IsZero() {
		if _, err := s.parts.Engine.Model(generate.Request{Caller: request.Caller, Options: domain.Options{Model: request.Model}}); err != nil {
			return ask, err
		}
	}
	request.Caller.Budget = &domain.Budget{}
	err = s.parts.Conversations.WithLease(ctx, request.Panel, func(ctx context.Context, lease *store.Lease) error {
		a := &asking{service: s, Request: request, lease: lease, emit: emit}
		err := a.run(ctx)
		ask = a.ask
		return err
	})
	return ask, err
}

// asking is one request's work on an ask, under the panel's lease.
type asking struct {
	Request
	service *Service
	lease   *store.Lease
	emit    func(Event)

	ask domain.Ask
	// cause is why a spark failed: if any was asked, one of those.
	cause *domain.Error
}

func (a *asking) run(ctx context.Context) error {
	if err := a.begin(ctx); err != nil {
		return err
	}
	sparkIDs, earlier := sparkIDsOf(a.ask.Groups), answersBySpark(a.ask)
	a.emit(Started{Total: len(sparkIDs), Question: a.ask.Question})
	var unanswered []string
	for _, id := range sparkIDs {
		if answer, hasAnswered := earlier[id]; hasAnswered {
			a.emitAnswer(answer)
		} else {
			unanswered = append(unanswered, id)
		}
	}
	if len(unanswered) == 0 && a.ask.ThemesError == "" {
		a.emit(Aggregating{})
		return nil
	}

	a.ask.Failures = nil
	if err := a.askSparks(ctx, unanswered); err != nil {
		return err
	}
	if len(a.ask.Answers) == 0 {
		// The panel's deletion may be what failed them all.
		return cmp.Or(a.service.parts.Store.CheckExists(ctx, a.Panel.Conversation), noAnswer(a.cause))
	}
	slices.SortFunc(a.ask.Failures, func(x, y domain.Failure) int {
		return cmp.Compare(slices.Index(sparkIDs, x.SparkID), slices.Index(sparkIDs, y.SparkID))
	})
	a.emit(Aggregating{})
	if a.ask.Question.Type == domain.QuestionQualitative && (len(a.ask.Answers) > len(earlier) || a.ask.ThemesError != "") {
		a.findThemes(ctx)
	}

	// Answers that came just in time are still stored.
	writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTime)
	defer cancel()
	a.ask.Number = cmp.Or(a.ask.Number, a.Panel.Head+1)
	return a.lease.CommitAsk(writing, a.Panel.Conversation, a.ask, a.record())
}

func (a *asking) record() store.IdempotencyRecord {
	return store.IdempotencyRecord{Key: a.Idempotency.Key, Fingerprint: a.Idempotency.Fingerprint}
}

// begin finds the ask that the request's key began, or makes a new one.
func (a *asking) begin(ctx context.Context) (err error) {
	rows, panel := a.service.parts.Store, a.Panel.Conversation
	if a.Idempotency.Key != "" {
		earlier, fingerprint, err := rows.AskByKey(ctx, panel, a.Idempotency.Key)
		if err != nil {
			return err
		}
		if earlier != nil {
			a.ask = *earlier
			return a.Idempotency.CheckRepeats(fingerprint)
		}
	}
	a.ask = domain.Ask{ID: store.NewID(), CreatedAt: rows.Now(), Question: a.Question}
	if a.ask.Groups, err = a.chooseGroups(ctx); err != nil {
		return err
	}
	if err := a.Caller.CheckTokenLimit(rows.Now()); err != nil {
		return err
	}
	if a.Question.Type == "" {
		if a.ask.Question, err = a.service.classify(ctx, a.Request); err != nil {
			return err
		}
	}
	if a.Idempotency.Key == "" {
		return nil
	}
	return a.lease.BeginAsk(ctx, panel, a.ask, a.record())
}

func (a *asking) chooseGroups(ctx context.Context) ([]domain.Group, error) {
	found, err := a.service.parts.Store.PanelGroups(ctx, a.Panel.Conversation)
	if err != nil {
		return nil, err
	}
	groups, isChosen := found[0], map[string]bool{}
	for i, id := range a.GroupIDs {
		id = strings.ToLower(id)
		if !slices.ContainsFunc(groups, func(group domain.Group) bool { return group.ID == id }) {
			return nil, domain.Invalidf("groupIds[%d] is not a group of this panel", i)
		}
		isChosen[id] = true
	}
	if a.GroupIDs != nil {
		groups = slices.DeleteFunc(groups, func(group domain.Group) bool { return !isChosen[group.ID] })
	}
	if len(groups) == 0 {
		return nil, domain.Invalidf("There is no group to ask: groupIds is empty, or the panel's groups have been deleted")
	}
	// A group may have grown since the panel was made.
	return groups, checkSize(groups)
}

// askSparks reads afresh which of the sparks the caller may talk to, and asks those.
func (a *asking) askSparks(ctx context.Context, sparkIDs []string) error {
	parts := a.service.parts
	passes, err := parts.Accounts.SparkPasses(ctx, a.Caller, sparkIDs)
	if err != nil {
		return err
	}
	var sparks []domain.SparkView
	var allowed []string
	for i, id := range sparkIDs {
		if spark, err := passes[i].Spark(); err != nil {
			a.fail(ctx, id, err)
		} else {
			sparks, allowed = append(sparks, spark), append(allowed, id)
		}
	}
	panelists, err := parts.Store.Panelists(ctx, a.Panel.Conversation, allowed)
	if err != nil {
		return err
	}

	answering, cancel := endingEarly(ctx, themesTime+commitTime)
	defer cancel()
	answers, tasks := make([]domain.Answer, len(sparks)), make([]task, len(sparks))
	for i, spark := range sparks {
		// A damaged manifest fails that spark's own turn.
		manifest, _ := store.ManifestOf(spark)
		tasks[i] = task{passages: manifest.Passages, run: func(ctx context.Context) (err error) {
			answers[i], err = a.askSpark(ctx, spark, panelists[i])
			return err
		}}
	}
	fanOut(answering, a.service.limits, tasks, func(i int, err error) {
		if err != nil {
			a.fail(answering, sparks[i].ID, err)
			return
		}
		a.ask.Answers = append(a.ask.Answers, answers[i])
		a.emitAnswer(answers[i])
	})
	return ctx.Err()
}

// askSpark is one stored turn. Its key is the ask's id, so an answer that was
// stored by a request which then crashed is not asked for again.
func (a *asking) askSpark(ctx context.Context, spark domain.SparkView, panelist store.Conversation) (domain.Answer, error) {
	turn := conversation.Turn{Conversation: panelist}
	if a.Idempotency.Key != "" {
		turn.Idempotency.Key = a.ask.ID
	}
	message, err := generate.Collect(a.service.parts.Conversations.Send(ctx, turn, generate.Request{
		Caller: a.Caller, Spark: withKnowledgeOnly(spark), Instructions: answerInstructions,
		Options:  domain.Options{Model: a.Model, Format: answerFormat(a.ask.Question)},
		Messages: []domain.Message{domain.TextMessage(domain.RoleUser, wording(a.ask.Question))},
	}), nil)
	if err != nil {
		return domain.Answer{}, err
	}
	return decodeAnswer(spark.Spark, message)
}

// withKnowledgeOnly takes away the tools that reach outside, which one question would set off hundreds of times.
func withKnowledgeOnly(spark domain.SparkView) domain.SparkView {
	const searchTool = "GET_SPARK_RAG"
	allowed := spark.Settings.InternalTools
	spark.Settings.InternalTools, spark.Settings.MCPServers = []string{}, nil
	if allowed == nil || slices.Contains(allowed, searchTool) {
		spark.Settings.InternalTools = []string{searchTool}
	}
	return spark
}

func (a *asking) emitAnswer(answer domain.Answer) {
	first := slices.IndexFunc(a.ask.Groups, func(group domain.Group) bool { return slices.Contains(group.SparkIDs, answer.SparkID) })
	a.emit(Answered{Answer: answer, GroupName: a.ask.Groups[first].Name})
}

func (a *asking) fail(ctx context.Context, sparkID string, err error) {
	a.cause = a.explain(ctx, err)
	failure := domain.Failure{SparkID: sparkID, Code: a.cause.Code, Message: a.cause.Message}
	a.ask.Failures = append(a.ask.Failures, failure)
	a.emit(Failed(failure))
}

// explain logs a failure that the request outlives.
func (a *asking) explain(ctx context.Context, err error) *domain.Error {
	failure, level := domain.Explain(ctx, err), slog.LevelWarn
	if failure.Code == domain.CodeInternal {
		level = slog.LevelError
	}
	if failure.Cause != nil {
		a.service.parts.Logger.Log(ctx, level, "part of an ask failed", "error", failure)
	}
	return failure
}

// findThemes leaves the answers standing if it fails.
func (a *asking) findThemes(ctx context.Context) {
	ctx, cancel := endingEarly(ctx, commitTime)
	defer cancel()
	a.ask.ThemesError = ""
	if err := a.service.addThemes(ctx, a.Request, a.ask.Question, a.ask.Answers); err != nil {
		a.ask.ThemesError = a.explain(ctx, err).Message
	}
}

func noAnswer(cause *domain.Error) error {
	code := cause.Code
	if code == domain.CodeNotFound {
		code = domain.CodeConflict // 404 would say that the panel is gone
	}
	return domain.Errorf(code, "No spark answered: %s", cause.Message).Because(cause.Cause).RetryIn(cause.RetryAfter)
}

// endingEarly is a context that ends some time before its parent, but has at least half of what is left.
func endingEarly(ctx context.Context, spare time.Duration) (context.Context, context.CancelFunc) {
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-min(spare, time.Until(deadline)/2)))
}
