package aisdk

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/conversation"
	"parley/shared/domain"
	"parley/shared/generate"
)

// chatName is what the list of chats calls one that these routes made.
const chatName = "AI SDK chat"

func (h handlers) send(ctx context.Context, call *api.Call, body UIRequest) (none api.Nothing, err error) {
	chat, spark, err := chatOf(call)
	if err = cmp.Or(err, body.check(call)); err != nil {
		return none, err
	}
	stored, err := h.storedFiles(ctx, chat.Conversation, body.last())
	if err != nil {
		return none, err
	}
	question, questionErr := body.question(call.Caller.Token != nil, stored)
	options, err := body.options()
	if err = cmp.Or(questionErr, err); err != nil {
		return none, err
	}
	if chat, err = h.openIdle(ctx, call.Caller, chat, spark.ID, body.ID); err != nil {
		return none, err
	}
	turn, err := h.turnOf(ctx, chat, &body)
	if err != nil {
		return none, err
	}
	request := generate.Request{
		Caller: call.Caller, Spark: spark, Options: options, Messages: []domain.Message{question}, Stream: true,
		Instructions: answer.Instructions(chat.Instructions, body.System),
	}
	reply := &stream{chatID: chat.ID, continues: question.Role == domain.RoleTool}
	return none, h.respond(ctx, call, reply, h.conversations.Send(ctx, turn, request))
}

// storedFiles gives, by name, the files of a message that came from the history
// route. The links that it has for them may have expired, and a token may send none.
func (h handlers) storedFiles(ctx context.Context, chat domain.Conversation, sent SentUIMessage) (map[string]string, error) {
	seq := storedSeq(chat, sent.ID)
	if seq == 0 || sent.Role != domain.RoleUser {
		return nil, nil
	}
	message, err := h.conversations.Message(ctx, chat, seq)
	if err != nil {
		return nil, err
	}
	return h.files.DataURLs(ctx, message.Attachments)
}

// openIdle creates the chat if it has not begun. If it is running a turn, the client has stopped reading that, so it is ended.
func (h handlers) openIdle(ctx context.Context, caller domain.Caller, chat conversation.Snapshot, sparkID, alias string) (conversation.Snapshot, error) {
	if chat.ID == "" {
		return h.conversations.Open(ctx, caller, domain.Conversation{Name: chatName, SparkID: sparkID, EndUserID: caller.EndUser.ID}, alias)
	}
	if !h.conversations.IsRunning(chat) {
		return chat, nil
	}
	if err := h.cancel(ctx, chat); err != nil {
		return chat, err
	}
	return h.conversations.Reread(ctx, chat.Conversation)
}

// turnOf puts a message after the latest stored answer that the client shows.
// If it shows none, a new message goes at the end of the chat, and one that is
// edited or regenerated goes where it was.
func (h handlers) turnOf(ctx context.Context, chat conversation.Snapshot, body *UIRequest) (conversation.Turn, error) {
	turn := conversation.Turn{Conversation: chat, ForkField: "The message before the last", ResultsField: "The last message"}
	shown, err := h.lastShownAnswer(ctx, chat.Conversation, body)
	if shown != 0 || err != nil {
		turn.Fork = &shown
		return turn, err
	}
	// assistant-ui, whose requests all have tools, does not mark an edit, but always sends the whole thread.
	if body.Tools != nil && len(body.Messages) == 1 {
		turn.Fork = new(int64)
		return turn, nil
	}
	id := body.last().ID
	if id == "" || !body.replaces() {
		return turn, nil
	}
	seq := storedSeq(chat.Conversation, id)
	if seq == 0 {
		if seq, err = h.conversations.SeqOfClientID(ctx, chat.Conversation, id); seq == 0 || err != nil {
			return turn, err
		}
	}
	replaced, err := h.conversations.Message(ctx, chat.Conversation, seq)
	turn.Fork, turn.CheckFork = &replaced.Parent, conversation.AnyParent
	return turn, err
}

// lastShownAnswer is the Seq of the latest stored answer among the client's messages, or zero.
// The client also shows answers that failed, whose Seqs later messages have taken.
func (h handlers) lastShownAnswer(ctx context.Context, chat domain.Conversation, body *UIRequest) (int64, error) {
	stored := domain.Message{Seq: chat.Head + 1}
	for _, shown := range slices.Backward(body.Messages) {
		seq := shown.answerSeq(chat)
		hasTag := seq == storedSeq(chat, shown.ID) && strings.Contains(shown.ID, "-")
		switch {
		case seq == 0 || seq > stored.Seq:
			continue
		case !hasTag, seq == chat.Head && !body.replaces():
			// A new message at the end of the chat is in its place either way, and needs no read.
			return seq, nil
		case seq < stored.Seq:
			var err error
			if stored, err = h.conversations.Message(ctx, chat, seq); err != nil {
				return 0, err
			}
		}
		if shown.ID == uiID(chat.ID, seq, stored.RequestID) {
			return seq, nil
		}
	}
	return 0, nil
}

// answerSeq is the Seq of the stored answer that a message ends with, or zero.
// One that went on after tools keeps its first id, and has the latest in its metadata.
func (m SentUIMessage) answerSeq(chat domain.Conversation) int64 {
	if m.Role != domain.RoleAssistant {
		return 0
	}
	var metadata UIMetadata
	// The page may have put metadata of its own there.
	_ = json.Unmarshal(m.Metadata, &metadata)
	return cmp.Or(storedSeq(chat, metadata.MessageID), storedSeq(chat, m.ID))
}

// uiID is a message's id and its run's tag. The client keeps what it got of a
// failed answer, and would take the next answer with that Seq for the same message.
func uiID(chatID string, seq int64, runID string) string {
	return answer.MessageID(chatID, seq) + "-" + answer.RunTag(runID)
}

// storedSeq takes a uiID or a message's own id. It is zero for one that names no stored message of the chat.
func storedSeq(chat domain.Conversation, id string) int64 {
	messageID, _, _ := strings.Cut(id, "-")
	if seq := answer.SeqOf(chat.ID, messageID); seq > 0 && seq <= chat.Head {
		return seq
	}
	return 0
}
