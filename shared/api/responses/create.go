package responses

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/attachment"
	"parley/shared/conversation"
	"parley/shared/domain"
	"parley/shared/generate"
)

// chatName is what the list of chats calls one that these routes made.
const chatName = "OpenAI conversation"

// goAhead stands for the user's message where an input has only system messages to answer.
// One of those cannot, since an end user's token reads what is stored as the user's.
const goAhead = "(Go ahead.)"

func (h handlers) create(ctx context.Context, call *api.Call, body ResponseRequest) (Response, error) {
	options, err := body.options()
	if err != nil {
		return Response{}, err
	}
	turn, err := turnOf(call, &body)
	if err != nil {
		return Response{}, err
	}
	request := generate.Request{Caller: call.Caller, EndUserID: body.endUser(), Options: options, Stream: body.Stream}
	if request.Spark, err = answer.SparkAsModel(call, body.Model, turn.Conversation.SparkID); err != nil {
		return Response{}, err
	}
	if err := h.readInput(ctx, &body, &turn, &request); err != nil {
		return Response{}, err
	}
	body.Model = cmp.Or(body.Model, request.Spark.ID)
	response, before := body.response(options.Choice), turn.Conversation.Conversation
	switch {
	case !body.isStored():
		return h.respond(ctx, call, &body, response, uuid.NewString(), h.engine.Run(call.UntilClientLeaves(ctx), request))
	case body.hasPast():
		turn.Conversation, err = h.bind(ctx, turn.Conversation, request)
	default:
		// The client may keep its own history, and bring the outputs of this answer's calls to another new chat.
		request.SharesPauses = true
		draft := domain.Conversation{Name: chatName, SparkID: request.Spark.ID, EndUserID: request.EndUserID}
		turn.Conversation, err = h.conversations.Open(ctx, call.Caller, draft, "")
	}
	if err != nil {
		return Response{}, err
	}
	response, err = h.respond(ctx, call, &body, response, turn.Conversation.ID, h.conversations.Send(ctx, turn, request))
	if err != nil && body.hasPast() {
		h.conversations.Unbind(ctx, turn.Conversation, before)
	} else if err != nil {
		h.purge.DeleteUnused(ctx, turn.Conversation)
	}
	return response, err
}

// turnOf finds the place in a chat that a request goes on from. One with no past has no chat yet.
func turnOf(call *api.Call, body *ResponseRequest) (turn conversation.Turn, err error) {
	turn.ResultsField = "input"
	if !body.hasPast() {
		return turn, nil
	}
	if body.PreviousResponseID == "" {
		turn.Conversation, err = chatOf(call)
		return turn, err
	}
	at, missing := parseResponseID(body.PreviousResponseID), domain.NotFound("Previous response")
	if turn.Conversation, err = call.Conversation(domain.KindChat); err != nil || at.seq > turn.Conversation.Head {
		return turn, missing
	}
	turn.Fork = &at.seq
	turn.CheckFork = func(parent domain.Message) error {
		if parent.Role != domain.RoleAssistant || !at.holds(parent.RequestID, parent.IsDeleted) {
			return missing
		}
		return nil
	}
	return turn, nil
}

// readInput gives a request its messages and its instructions.
func (h handlers) readInput(ctx context.Context, body *ResponseRequest, turn *conversation.Turn, request *generate.Request) error {
	input, err := h.readItems(ctx, request.Caller, "input", body.Input.items)
	if err != nil {
		return err
	}
	if len(input.messages) == 0 && body.Conversation.id != "" && turn.Conversation.Head > 0 {
		if input.messages, err = h.unanswered(ctx, turn); err != nil {
			return err
		}
	}
	if len(input.instructions) > 0 && (len(input.messages) == 0 || input.messages[len(input.messages)-1].Role == domain.RoleAssistant) {
		input.messages = append(input.messages, domain.TextMessage(domain.RoleUser, goAhead))
	}
	if input.files > attachment.MaxFiles && body.isStored() {
		return domain.Invalidf("input has %d files; a stored response may have at most %d", input.files, attachment.MaxFiles)
	}
	request.Instructions = answer.Instructions(turn.Conversation.Instructions, body.Instructions, answer.Instructions(input.instructions...))
	request.Messages = input.messages
	return input.checkAnswerable(body.hasPast())
}

// unanswered is a conversation's last message, if that awaits an answer.
func (h handlers) unanswered(ctx context.Context, turn *conversation.Turn) ([]domain.Message, error) {
	last, err := h.conversations.Message(ctx, turn.Conversation.Conversation, turn.Conversation.Head)
	if err != nil || last.Role == domain.RoleAssistant || last.IsDeleted || last.IsForgotten {
		return nil, err
	}
	turn.Fork, turn.CheckFork = &last.Parent, conversation.AnyParent
	return []domain.Message{last}, nil
}

// bind gives a chat the spark and the end user of the first request that names them, and holds later ones to those.
func (h handlers) bind(ctx context.Context, chat conversation.Snapshot, request generate.Request) (conversation.Snapshot, error) {
	check := func(c domain.Conversation) error {
		switch {
		case c.SparkID != "" && c.SparkID != request.Spark.ID:
			return domain.Invalidf("model must be the spark that this conversation began with, %s", c.SparkID)
		case c.EndUserID != "" && request.EndUserID != "" && c.EndUserID != request.EndUserID:
			return domain.Invalidf("safety_identifier or user names another end user than this conversation's")
		}
		return nil
	}
	if err := check(chat.Conversation); err != nil || chat.SparkID != "" && (chat.EndUserID != "" || request.EndUserID == "") {
		return chat, err
	}
	bound, err := h.conversations.Update(ctx, chat, func(c *domain.Conversation) {
		c.SparkID, c.EndUserID = cmp.Or(c.SparkID, request.Spark.ID), cmp.Or(c.EndUserID, request.EndUserID)
	})
	if err = cmp.Or(err, check(bound)); err != nil {
		return chat, err
	}
	return h.conversations.Reread(ctx, bound)
}

// respond reads a run to its end. A stream has been sent when it returns.
func (h handlers) respond(ctx context.Context, call *api.Call, body *ResponseRequest, response Response, chatID string, run generate.Events) (Response, error) {
	response.CreatedAt = time.Now().Unix()
	at := position{chatID: chatID, runTag: answer.RunTag(call.RequestID)}
	var events *stream
	if body.Stream {
		events = newStream(call, response)
	}
	message, err := generate.Collect(run, func(event generate.Event) {
		if started, isStart := event.(generate.Started); isStart {
			at.seq = started.Seq
		} else if text, isText := event.(generate.Text); isText && body.Stream {
			events.sendText(at, string(text))
		}
	})
	if err != nil {
		return response, err
	}
	response.finish(at, message)
	if response.ParleyMetadata, err = answer.MetadataOf(ctx, h.files, message.Outcome); err == nil && body.Stream {
		events.finish(at, response)
	}
	return response, err
}
