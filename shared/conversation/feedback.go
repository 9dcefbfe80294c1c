package conversation

import (
	"cmp"
	"context"

	"parley/shared/domain"
	"parley/shared/store"
)

const maxCommentLength = 2000

// SaveFeedback rates one of a chat's answers, in place of any earlier rating.
func (s *Service) SaveFeedback(ctx context.Context, chat Snapshot, seq int64, rating domain.Rating, comment string) (domain.Feedback, error) {
	feedback := domain.Feedback{ChatID: chat.ID, Seq: seq, SparkID: chat.SparkID, Rating: rating, Comment: comment, UpdatedAt: s.store.Now()}
	if err := cmp.Or(rating.Check(), domain.CheckLength("comment", comment, maxCommentLength)); err != nil {
		return feedback, err
	}
	var role domain.Role
	for entry, err := range s.store.Entries(ctx, chat.Conversation, store.Range{First: seq, Last: seq}) {
		if err != nil {
			return feedback, err
		}
		if !entry.IsDeleted {
			role = entry.Role
		}
	}
	switch role {
	case domain.RoleAssistant:
		return feedback, s.store.SaveFeedback(ctx, chat, feedback)
	case "":
		return feedback, domain.NotFound("Message")
	}
	return feedback, domain.Invalidf("Feedback is for an answer, and this message is not one")
}

// DeleteFeedback removes the feedback on a message, if it has any.
func (s *Service) DeleteFeedback(ctx context.Context, chat domain.Conversation, seq int64) error {
	if seq < 1 || seq > chat.Head {
		return domain.NotFound("Message")
	}
	return s.store.DeleteFeedback(ctx, chat.AccountID, chat.ID, seq)
}

// FeedbackBetween reads the feedback on a chat's messages from one Seq through another.
func (s *Service) FeedbackBetween(ctx context.Context, chat domain.Conversation, first, last int64) ([]domain.Feedback, error) {
	return s.store.FeedbackBetween(ctx, chat, first, last)
}

// Feedback lists the caller's feedback, latest first.
func (s *Service) Feedback(ctx context.Context, caller domain.Caller, filter domain.FeedbackFilter, request domain.PageRequest) (domain.Page[domain.ChatFeedback], error) {
	if filter.Rating != "" {
		if err := filter.Rating.Check(); err != nil {
			return domain.Page[domain.ChatFeedback]{}, err
		}
	}
	return s.store.Feedback(ctx, caller.Account, filter, request)
}
