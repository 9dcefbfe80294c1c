package conversation

import (
	"context"
	"strings"
	"sync"
	"time"

	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/sleep"
	"parley/shared/store"
)

// A turn and the requests that cancel or follow it may be on different
// instances, so they meet in the conversation's root row, which each polls.
const (
	// pollInterval is how often a turn looks. One that is over sooner never does.
	pollInterval = time.Second
	// followInterval is how often a followed turn publishes its text, and its followers read it.
	followInterval = 200 * time.Millisecond
	// renewInterval lets two renewals in a row fail before the lease runs out.
	renewInterval = store.LeaseTime / 4
)

// partialText is the text of an answer so far. It is safe for concurrent use.
type partialText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (d *partialText) add(text generate.Text) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.text.WriteString(string(text))
}

func (d *partialText) String() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.text.String()
}

// watch keeps a turn's lease, and publishes its text to followers, until ctx
// ends. It stops the run if that is cancelled, or loses its lease or its conversation.
func watch(ctx context.Context, lease *store.Lease, c domain.Conversation, answer *partialText, stop context.CancelCauseFunc) {
	renewed := time.Now()
	for wait := pollInterval; sleep.For(ctx, wait) == nil; {
		turn, err := lease.Poll(ctx, c)
		if turn.IsCancelled {
			stop(generate.ErrCancelled)
		}
		text := turn.Text
		if turn.IsFollowed {
			wait, text = followInterval, store.Publishable(answer.String())
		}
		if text != turn.Text || time.Since(renewed) >= renewInterval {
			if err = lease.Renew(ctx, text); err == nil {
				renewed = time.Now()
			}
		}
		if domain.HasCode(err, domain.CodeConflict) || domain.HasCode(err, domain.CodeNotFound) {
			stop(err)
			return
		}
	}
}

// IsRunning reports whether a conversation was answering a message when it was read.
func (s *Service) IsRunning(c Snapshot) bool {
	_, isRunning := s.store.RunningTurn(c)
	return isRunning
}

// Follow gives the running turn's Started, its text from the beginning, and its Done.
func (s *Service) Follow(ctx context.Context, c Snapshot) generate.Events {
	return generate.Emitting(func(emit func(generate.Event) bool) error { return s.follow(ctx, c, markFollowed, emit) })
}

func markFollowed(turn *store.RunningTurn) { turn.IsFollowed = true }

// Cancel stops the running turn, and gives its Done once it is stored. A turn
// that was about to end anyway may be whole.
func (s *Service) Cancel(ctx context.Context, c Snapshot) generate.Events {
	return generate.Emitting(func(emit func(generate.Event) bool) error {
		return s.follow(ctx, c, func(turn *store.RunningTurn) { turn.IsCancelled = true }, emit)
	})
}

// follow signals the running turn, and polls until it has ended.
func (s *Service) follow(ctx context.Context, c Snapshot, signal func(*store.RunningTurn), emit func(generate.Event) bool) error {
	turn, isRunning := s.store.RunningTurn(c)
	if !isRunning {
		return domain.Errorf(domain.CodeConflict, "This %s is not answering a message", c.Kind.Noun())
	}
	started := generate.Started{RunID: turn.RequestID, Seq: turn.AnswerSeq(c.Head)}
	err := s.store.SignalTurn(ctx, c, turn.RequestID, signal)
	emit(started)
	sent := 0
	for err == nil && isRunning && turn.RequestID == started.RunID {
		if len(turn.Text) > sent {
			emit(generate.Text(turn.Text[sent:]))
			sent = len(turn.Text)
		}
		if err = sleep.For(ctx, followInterval); err == nil {
			c, err = s.Reread(ctx, c.Conversation)
			turn, isRunning = s.store.RunningTurn(c)
		}
	}
	if err != nil {
		return err
	}
	answer, err := s.Message(ctx, c.Conversation, started.Seq)
	if domain.HasCode(err, domain.CodeNotFound) || err == nil && answer.RequestID != started.RunID {
		return domain.Errorf(domain.CodeConflict, "The turn failed, and nothing of it was stored; send the message again")
	}
	if err == nil {
		emitAnswer(answer, sent, emit)
	}
	return err
}

// Replay gives the events of a stored answer again.
func Replay(answer domain.Message) generate.Events {
	return generate.Emitting(func(emit func(generate.Event) bool) error {
		emitStored(answer, emit)
		return nil
	})
}

// emitStored emits all the events of a stored answer.
func emitStored(answer domain.Message, emit func(generate.Event) bool) {
	emit(generate.Started{RunID: answer.RequestID, Seq: answer.Seq})
	emitAnswer(answer, 0, emit)
}

// emitAnswer ends the events of a stored answer, some of whose text may have been sent.
func emitAnswer(answer domain.Message, sentBytes int, emit func(generate.Event) bool) {
	if text := answer.Text(); len(text) > sentBytes {
		emit(generate.Text(text[sentBytes:]))
	}
	emit(generate.Done{Message: answer})
}
