package chats

import (
	"context"
	"net/http"

	"parley/shared/api"
	"parley/shared/api/answer"
	"parley/shared/domain"
)

func (h handlers) feedbackRoutes(chat string) []api.Route {
	path := chat + "/messages/{messageId}/feedback"
	return []api.Route{
		api.Handle(api.Route{Method: http.MethodPut, Path: path, Name: "saveFeedback", Summary: "Rate an answer", Audience: api.AnyKey}, h.saveFeedback),
		api.Handle(api.Route{Method: http.MethodDelete, Path: path, Name: "deleteFeedback", Summary: "Take a rating back", Audience: api.AnyKey}, h.deleteFeedback),
		api.Handle(api.Route{
			Method: http.MethodGet, Path: "/api/v1/feedback", Name: "listFeedback", Summary: "List the feedback in your chats, latest first",
			Params: api.PageParams(
				api.Param{Name: "sparkId", Description: "Only that on this spark's answers."},
				api.Param{Name: "rating", Description: "up or down."},
			),
			Subject: sparkInQuery,
		}, h.listFeedback),
	}
}

// Rating is what somebody thought of an answer.
type Rating struct {
	Rating  domain.Rating `json:"rating" enum:"up,down"`
	Comment string        `json:"comment,omitzero" doc:"At most 2,000 characters."`
}

// Feedback is a rating, with where it was given.
type Feedback struct {
	Rating
	ChatID    string   `json:"chatId"`
	MessageID string   `json:"messageId"`
	SparkID   string   `json:"sparkId"`
	EndUserID *string  `json:"endUserId"`
	UpdatedAt api.Time `json:"updatedAt"`
	TracePath string   `json:"tracePath,omitzero" doc:"In the account's list: where to read why the answer came out as it did."`
}

func wireFeedback(chat domain.Conversation, feedback domain.Feedback) Feedback {
	return Feedback{
		Rating: Rating{feedback.Rating, feedback.Comment}, ChatID: chat.ID, MessageID: answer.MessageID(chat.ID, feedback.Seq),
		SparkID: chat.SparkID, EndUserID: api.OrNull(chat.EndUserID), UpdatedAt: api.Time(feedback.UpdatedAt),
	}
}

func (h handlers) saveFeedback(ctx context.Context, call *api.Call, body Rating) (api.Data[Feedback], error) {
	chat, err := call.Conversation(domain.KindChat)
	if err != nil {
		return api.Data[Feedback]{}, err
	}
	feedback, err := h.conversations.SaveFeedback(ctx, chat, answer.SeqOf(chat.ID, call.Request.PathValue("messageId")), body.Rating, body.Comment)
	return api.Data[Feedback]{Data: wireFeedback(chat.Conversation, feedback)}, err
}

func (h handlers) deleteFeedback(ctx context.Context, call *api.Call, none api.Nothing) (api.Nothing, error) {
	chat, err := call.Conversation(domain.KindChat)
	if err != nil {
		return none, err
	}
	return none, h.conversations.DeleteFeedback(ctx, chat.Conversation, answer.SeqOf(chat.ID, call.Request.PathValue("messageId")))
}

func (h handlers) listFeedback(ctx context.Context, call *api.Call, _ api.Nothing) (api.List[Feedback], error) {
	sparkID, err := sparkFilter(call)
	if err != nil {
		return api.List[Feedback]{}, err
	}
	filter := domain.FeedbackFilter{SparkID: sparkID, Rating: domain.Rating(call.Query("rating"))}
	return api.Paged(call, func(page domain.PageRequest) (domain.Page[domain.ChatFeedback], error) {
		return h.conversations.Feedback(ctx, call.Caller, filter, page)
	}, func(listed domain.ChatFeedback) Feedback {
		wire := wireFeedback(listed.Chat, listed.Feedback)
		wire.TracePath = "/api/v1/chats/" + wire.ChatID + "/messages/" + wire.MessageID + "/trace"
		return wire
	})
}

// ratingsOf reads the ratings of a chat's messages from one Seq through another, by Seq.
func (h handlers) ratingsOf(ctx context.Context, chat domain.Conversation, first, last int64) (map[int64]*Rating, error) {
	all, err := h.conversations.FeedbackBetween(ctx, chat, first, last)
	ratings := make(map[int64]*Rating, len(all))
	for _, feedback := range all {
		ratings[feedback.Seq] = &Rating{feedback.Rating, feedback.Comment}
	}
	return ratings, err
}
