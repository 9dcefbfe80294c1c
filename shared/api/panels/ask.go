package panels

import (
	"cmp"
	"context"
	"strings"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/domain"
	"parley/shared/panel"
)

const askEvents = "Unnamed events whose JSON has a type: start {total, questionType}; for each spark, " +
	"answer {sparkId, sparkName, groupName, discipline, answer, message} or failed {sparkId, error, code}; " +
	"aggregating; result {outputData}; done. An event named error ends a stream that fails."

// Ask is a question to a panel.
type Ask struct {
	Question string              `json:"question"`
	GroupIDs []string            `json:"groupIds,omitzero" doc:"Some of the panel's groups; all by default."`
	Type     domain.QuestionType `json:"type,omitzero" enum:"scale,categorical,qualitative" doc:"Without it, a model classifies the question."`
	Min      *int64              `json:"min,omitzero" doc:"With the type scale."`
	Max      *int64              `json:"max,omitzero" doc:"With the type scale."`
	Options  []string            `json:"options,omitzero" doc:"With the type categorical: from 2 to 50."`
	Stream   *bool               `json:"stream,omitzero" doc:"True by default."`
	answer.ModelChoice
}

func (a Ask) question() (domain.Question, error) {
	question := domain.Question{Text: a.Question, Type: a.Type, Options: a.Options}
	isScale := a.Type == domain.QuestionScale
	switch {
	case isScale != (a.Min != nil), isScale != (a.Max != nil):
		return question, domain.Invalidf(`min, max and the type "scale" must be sent together`)
	case a.Options != nil && a.Type != domain.QuestionCategorical:
		return question, domain.Invalidf(`options needs the type "categorical"`)
	case isScale:
		question.Min, question.Max = *a.Min, *a.Max
	}
	return question, nil
}

// OutputData is the answers to a question, added up.
type OutputData struct {
	Title       string              `json:"title" doc:"The question."`
	Type        domain.QuestionType `json:"type" enum:"scale,categorical,qualitative"`
	Min         *int64              `json:"min,omitzero"`
	Max         *int64              `json:"max,omitzero"`
	Options     []string            `json:"options,omitempty"`
	Groups      []GroupResult       `json:"groups"`
	Failed      []FailedSpark       `json:"failed" doc:"The sparks that are left out of the figures."`
	ThemesError string              `json:"themesError,omitzero" doc:"Why open answers have no themes. Their own phrases are counted instead."`
}

// GroupResult is one group's answers.
type GroupResult struct {
	Group        string          `json:"group" doc:"Its name."`
	GroupID      string          `json:"groupId"`
	Value        *string         `json:"value" doc:"The mean to two places, the most common option or the main theme. Null if none of the group answered."`
	Distribution []ValueCount    `json:"distribution" doc:"In the order of the scale or of the options. Themes are by count."`
	Answers      []PersonaAnswer `json:"answers"`
}

// ValueCount is how many of a group gave a value, or share a theme.
type ValueCount struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

// PersonaAnswer is one spark's answer.
type PersonaAnswer struct {
	SparkID    string  `json:"sparkId"`
	Persona    string  `json:"persona" doc:"The spark's name."`
	Discipline *string `json:"discipline"`
	Value      string  `json:"value" doc:"A whole number within the scale, one of the options, or a short phrase."`
	Message    string  `json:"message" doc:"The reasons."`
	Theme      string  `json:"theme,omitzero"`
}

// FailedSpark is a spark that gave no answer.
type FailedSpark struct {
	SparkID string      `json:"sparkId"`
	Error   string      `json:"error"`
	Code    domain.Code `json:"code"`
}

// summary has a line for each group that answered.
func (o OutputData) summary() string {
	var lines []string
	for _, group := range o.Groups {
		if group.Value != nil {
			lines = append(lines, group.Group+": "+*group.Value)
		}
	}
	return strings.Join(lines, "\n")
}

func wireOutput(ask domain.Ask) OutputData {
	question := ask.Question
	output := OutputData{
		Title: question.Text, Type: question.Type, Options: question.Options, ThemesError: ask.ThemesError,
		Groups: api.Each(panel.FiguresOf(ask), wireFigures), Failed: api.Each(ask.Failures, wireFailure),
	}
	if question.Type == domain.QuestionScale {
		output.Min, output.Max = &question.Min, &question.Max
	}
	return output
}

func wireFigures(figures panel.Figures) GroupResult {
	return GroupResult{
		Group: figures.Group.Name, GroupID: figures.Group.ID, Value: api.OrNull(figures.Value),
		Distribution: api.Each(figures.Distribution, func(count panel.Count) ValueCount { return ValueCount(count) }),
		Answers: api.Each(figures.Answers, func(given domain.Answer) PersonaAnswer {
			return PersonaAnswer{
				SparkID: given.SparkID, Persona: given.SparkName, Discipline: api.OrNull(given.Discipline),
				Value: given.Value, Message: given.Reasons, Theme: given.Theme,
			}
		}),
	}
}

func wireFailure(failure domain.Failure) FailedSpark {
	return FailedSpark{SparkID: failure.SparkID, Error: failure.Message, Code: failure.Code}
}

// event is the whole of an event that says only its type, and the start of the others.
type event struct {
	Type string `json:"type"`
}

type startEvent struct {
	event
	Total        int                 `json:"total"`
	QuestionType domain.QuestionType `json:"questionType"`
}

type answerEvent struct {
	event
	SparkID    string  `json:"sparkId"`
	SparkName  string  `json:"sparkName"`
	GroupName  string  `json:"groupName"`
	Discipline *string `json:"discipline"`
	Answer     string  `json:"answer"`
	Message    string  `json:"message"`
}

type failedEvent struct {
	event
	FailedSpark
}

type resultEvent struct {
	event
	AskResult
}

func wireEvent(step panel.Event) any {
	switch step := step.(type) {
	case panel.Started:
		return startEvent{event{"start"}, step.Total, step.Question.Type}
	case panel.Answered:
		return answerEvent{
			event: event{"answer"}, SparkID: step.SparkID, SparkName: step.SparkName, GroupName: step.GroupName,
			Discipline: api.OrNull(step.Discipline), Answer: step.Value, Message: step.Reasons,
		}
	case panel.Failed:
		return failedEvent{event{"failed"}, wireFailure(domain.Failure(step))}
	}
	return event{"aggregating"}
}

func (h handlers) ask(ctx context.Context, call *api.Call, body Ask) (reply api.Data[OutputData], err error) {
	request := panel.Request{
		Caller: call.Caller, GroupIDs: body.GroupIDs, Idempotency: answer.Idempotency(call),
		Model: domain.Model{Provider: body.Provider, Name: body.Model},
	}
	if request.Panel, err = call.Conversation(domain.KindPanel); err != nil {
		return reply, err
	}
	request.Question, err = body.question()
	if err = cmp.Or(body.CheckPaired(), err); err != nil {
		return reply, err
	}
	send := func(any) {}
	if body.Stream == nil || *body.Stream {
		events := call.Events()
		send = func(data any) { events.Send("", data) }
	}
	ask, err := h.panels.Ask(ctx, request, func(step panel.Event) { send(wireEvent(step)) })
	if err != nil {
		return reply, err
	}
	reply.Data = wireOutput(ask)
	send(resultEvent{event{"result"}, AskResult{reply.Data}})
	send(event{"done"})
	return reply, nil
}
