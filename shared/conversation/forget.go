package conversation

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"parley/shared/conversation/recall"
	"parley/shared/domain"
	"parley/shared/generate"
)

// maxForgotten refuses words so common that they would take unrelated things along.
const maxForgotten = 12

// forgetTool lets the model forget. It takes words and not a memory's id, since
// what the user has just said is no memory yet.
type forgetTool struct {
	chatsSource
	// messages are those of the prompt, which end with the turn's own.
	messages []domain.Message
	// hasForgotten says that the turn too must stay out of later prompts.
	hasForgotten atomic.Bool
}

func (*forgetTool) Definition() domain.Tool {
	return domain.Tool{
		Name: domain.ToolForget,
		Description: "Forget something about the user for good, only when the user asks for that. " +
			"Every memory and earlier message that holds the given words is forgotten.",
		Parameters: []byte(`{"type":"object","properties":{"words":{"type":"string","description":` +
			`"The word or few words that name it, exactly as a memory or a message has them."}},"required":["words"],"additionalProperties":false}`),
	}
}

// normalized lets words match whatever their case and spacing.
func normalized(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// shortWords matches what is short enough to be part of an unrelated word, in a script that parts words by spaces.
var shortWords = regexp.MustCompile(`^[\p{Ll}\d]{1,6}$`)

// holdsWords tests texts for normalized words. A short word must stand alone, but for an
// ending: "cat" is in "cats", and not in "education". Anything else may be in a compound.
func holdsWords(words string) func(text string) bool {
	if !shortWords.MatchString(words) {
		return func(text string) bool { return strings.Contains(normalized(text), words) }
	}
	alone := regexp.MustCompile(`(^|[^\p{Ll}\d])` + words + `\p{Ll}{0,2}($|[^\p{Ll}\d])`) // words has only letters and digits
	return func(text string) bool {
		text = normalized(text)
		return strings.Contains(text, words) && alone.MatchString(text)
	}
}

func (t *forgetTool) Call(ctx context.Context, data []byte, _ int) (generate.ToolOutput, error) {
	var arguments struct {
		Words string `json:"words"`
	}
	if json.Unmarshal(data, &arguments) != nil || normalized(arguments.Words) == "" {
		return generate.ToolOutput{}, domain.Invalidf("words is required")
	}
	holds := holdsWords(normalized(arguments.Words))
	older, err := t.olderMessages(ctx, holds)
	if err != nil {
		return generate.ToolOutput{}, err
	}
	isChosen := func(memory domain.Memory) bool { return holds(memory.Text) }
	messages, count := map[string][]int64{}, 0
	for _, message := range slices.Concat(older, t.messages) {
		if !holds(message.Said()) {
			continue
		}
		if isFromUser(message) {
			count++
		}
		if chatID := cmp.Or(message.Chat.ID, t.chat.ID); message.Seq > 0 {
			messages[chatID] = append(messages[chatID], message.Seq)
		}
	}
	for _, memory := range slices.Concat(t.own.Memories, t.added.Memories) {
		if isChosen(memory) {
			count++
		}
	}
	switch {
	case count+len(messages) == 0:
		return generate.ToolOutput{}, domain.Invalidf("no memory or message has those words; quote fewer, and exactly")
	case count > maxForgotten:
		return generate.ToolOutput{}, domain.Invalidf("%d memories and messages have those words, and nothing was forgotten; quote more of them", count)
	}
	// hideTurn reaches only what the turn stores, and its question may be stored already.
	if question := t.messages[len(t.messages)-1]; question.Seq > 0 {
		messages[t.chat.ID] = append(messages[t.chat.ID], question.Seq)
	}
	t.hasForgotten.Store(true)
	if err := t.forget(ctx, t.caller, t.own, isChosen, messages); err != nil {
		return generate.ToolOutput{}, err
	}
	err = t.forget(ctx, t.caller, t.added, isChosen, map[string][]int64{})
	return generate.ToolOutput{Content: "It is forgotten. Tell the user so, without repeating it."}, err
}

// olderMessages returns all that recall could give and that hold the words. A search would give only the best of them.
func (t *forgetTool) olderMessages(ctx context.Context, holds func(text string) bool) ([]domain.Message, error) {
	// A job may have merged the index's segments since the turn began.
	profile, err := t.store.ReadProfile(ctx, t.own.Profile)
	if err != nil {
		return nil, err
	}
	return t.findVisible(ctx, profile, func(others recall.Chats) ([]domain.Message, error) {
		return t.recall.Scan(ctx, t.checkpoint.Index, others, holds)
	})
}

// wasUsed reports whether the tool, which may be nil, has forgotten something.
func (t *forgetTool) wasUsed() bool { return t != nil && t.hasForgotten.Load() }

// hideTurn keeps a turn that asked to forget out of later prompts, and what it
// named out of its trace.
func (t *forgetTool) hideTurn(turn []domain.Message, trace *domain.Trace) {
	if !t.wasUsed() {
		return
	}
	for i := range turn {
		turn[i].IsForgotten = true
	}
	for i, step := range trace.Steps {
		if step.Call != nil {
			trace.Steps[i].Call = &domain.ToolCall{ID: step.Call.ID, Name: step.Call.Name}
			trace.Steps[i].Result = &domain.ToolResult{CallID: step.Call.ID, IsError: step.Result.IsError}
		}
	}
}
