package conversation

import (
	"context"
	"time"

	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/queue"
)

// pendingDelay lets the job that is most likely under way finish first.
const pendingDelay = 30 * time.Second

// Preview is what a send would give the model.
type Preview struct {
	generate.Prompt
	Checkpoint domain.Checkpoint
	Recent     []domain.Message
	// IsPending says that a fold is due.
	IsPending bool
}

// Preview builds the prompt for a request's one message, and sends and stores
// nothing. Of a backlog that a send would summarise first, it shows none.
func (s *Service) Preview(ctx context.Context, turn Turn, request generate.Request) (Preview, error) {
	c := turn.Conversation.Conversation
	parent, err := turn.parent()
	if err != nil {
		return Preview{}, err
	}
	past, memory, err := s.readPast(ctx, turn.Conversation, parent, request)
	if err != nil {
		return Preview{}, err
	}
	if err := turn.checkFork(past); err != nil {
		return Preview{}, err
	}
	preview := Preview{Checkpoint: past.checkpoint, IsPending: s.isFoldDue(past)}
	// Whoever waits for the fold must not wait on a job that was lost.
	if job := (queue.Job{AccountID: c.AccountID, ID: c.ID}); preview.IsPending && s.throttle.Allow(job, s.store.Now()) {
		s.queue(ctx, c, job, pendingDelay)
	}
	request.Messages[0].CreatedAt = s.store.Now()
	if past.mustCatchUp(domain.RoleUser, s.engine.ContextTokens) {
		past.backlog = nil
	}
	if request, err = s.withPast(ctx, c, past, memory, request); err != nil {
		return Preview{}, err
	}
	preview.Recent = request.Messages[:len(request.Messages)-1]
	preview.Prompt, err = s.engine.Prompt(ctx, request)
	return preview, err
}
