// Package conversation is the stored turn, under both chats and threads: a tree
// of immutable messages, with a rolling summary and recall along each branch.
//
// A turn takes a short renewed lease, generates, and commits its two messages
// in one write, so a crash leaves no half turn. The model gets the last
// messages in full and a summary of all before them. Summary jobs may come
// late, twice or never: what no summary covers yet is sent in full, or
// summarised within the turn, and so is never lost.
package conversation

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"log/slog"
	"maps"
	"strconv"

	"github.com/google/uuid"

	"parley/shared/attachment"
	"parley/shared/conversation/recall"
	"parley/shared/domain"
	"parley/shared/generate"
	"parley/shared/metering"
	"parley/shared/queue"
	"parley/shared/store"
)

// The limits of a conversation's own fields, which each turn reads and writes.
const (
	maxDescriptionLength = 2000
	maxInstructionsBytes = 32 << 10
	maxMetadataBytes     = 16 << 10
	maxOriginBytes       = 16
)

// Snapshot is a conversation as one request read it. It carries the version of
// that read, on which a turn's lease or an update is conditional.
type Snapshot = store.Conversation

// Service is the operations on conversations. Each that names one takes it as
// account.Pass gave it, which is what shows that it is the caller's.
type Service struct {
	engine   *generate.Engine
	store    *store.Store
	models   *metering.Models
	files    *attachment.Service
	recall   *recall.Memory
	jobs     queue.Sender
	throttle *queue.Throttle
	logger   *slog.Logger
}

// New makes a Service that works with the same parts as its engine.
func New(engine *generate.Engine, parts generate.Parts, memory *recall.Memory, jobs queue.Sender) *Service {
	return &Service{
		engine: engine, store: parts.Store, models: parts.Models, files: parts.Files, recall: memory,
		jobs: jobs, throttle: queue.NewThrottle(), logger: parts.Logger,
	}
}

// Create stores an empty conversation of the caller's, with the fields of draft.
func (s *Service) Create(ctx context.Context, caller domain.Caller, draft domain.Conversation) (domain.Conversation, error) {
	draft = s.stamp(caller, draft)
	if err := check(draft); err != nil {
		return draft, err
	}
	return draft, s.store.CreateConversation(ctx, draft)
}

// stamp gives a new conversation its id, its account and its times.
func (s *Service) stamp(caller domain.Caller, draft domain.Conversation) domain.Conversation {
	draft.ID, draft.AccountID = newID(draft.Kind), caller.Account.ID
	draft.CreatedAt = s.store.Now()
	draft.UpdatedAt = draft.CreatedAt
	return draft
}

// newID gives a chat a UUID, and a thread an integer that JavaScript holds exactly.
func newID(kind domain.ConversationKind) string {
	if kind == domain.KindChat {
		return uuid.NewString()
	}
	var random [8]byte
	rand.Read(random[:])
	return strconv.FormatUint(1<<52|binary.BigEndian.Uint64(random[:])>>12, 10)
}

func check(c domain.Conversation) error {
	nameField := "name"
	if c.Kind == domain.KindThread {
		nameField = "thread_name"
	}
	switch {
	case len(c.Origin) > maxOriginBytes:
		return domain.Invalidf("origin_application is %d bytes long; the most is %d", len(c.Origin), maxOriginBytes)
	case len(c.Instructions) > maxInstructionsBytes:
		return domain.Invalidf("instructions must be at most %d bytes", maxInstructionsBytes)
	case len(c.Metadata) > maxMetadataBytes:
		return domain.Invalidf("metadata must be at most %d bytes", maxMetadataBytes)
	}
	return cmp.Or(
		domain.CheckLength(nameField, c.Name, domain.MaxNameLength),
		domain.CheckLength("description", c.Description, maxDescriptionLength),
		domain.CheckFilter("filter", c.Filter),
	)
}

// Update changes a conversation's own fields.
func (s *Service) Update(ctx context.Context, c Snapshot, change func(*domain.Conversation)) (domain.Conversation, error) {
	changed := c.Conversation
	change(&changed)
	if err := check(changed); err != nil {
		return changed, err
	}
	saved, err := s.store.UpdateConversation(ctx, c, change)
	if err != nil || saved.EndUserID == c.EndUserID && maps.Equal(saved.Filter, c.Filter) && saved.ExpiresIn == c.ExpiresIn {
		return saved, err
	}
	if c.IsRemembered() {
		s.queueProfile(ctx, c.Profile(), "")
	}
	if saved.EndUserID != "" && saved.Head > 0 {
		s.queue(ctx, saved, queue.Job{Kind: rememberJob}, 0)
	}
	return saved, nil
}

// Unbind gives a chat back the spark and the end user that it had before a turn that
// failed, unless another turn has been added since, or is running. It works after ctx has ended.
func (s *Service) Unbind(ctx context.Context, bound Snapshot, before domain.Conversation) {
	if bound.SparkID == before.SparkID && bound.EndUserID == before.EndUserID || bound.Head != before.Head {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	err := s.WithLease(ctx, bound, func(ctx context.Context, _ *store.Lease) error {
		_, err := s.Update(ctx, bound, func(c *domain.Conversation) {
			if c.SparkID = before.SparkID; c.EndUserID == bound.EndUserID {
				c.EndUserID = before.EndUserID
			}
		})
		return err
	})
	if err != nil && !domain.HasCode(err, domain.CodeConflict) && !domain.HasCode(err, domain.CodeNotFound) {
		s.logger.WarnContext(ctx, "a failed turn's chat kept its spark and end user", "error", err)
	}
}

// Chat is a chat with its spark, which is nil once that is deleted.
type Chat struct {
	domain.Conversation
	Spark *domain.Spark
}

// WithSparks reads the sparks of chats.
func (s *Service) WithSparks(ctx context.Context, conversations ...domain.Conversation) ([]Chat, error) {
	ids := make([]string, len(conversations))
	for i, c := range conversations {
		ids[i] = c.SparkID
	}
	sparks, err := s.store.Sparks(ctx, ids)
	chats := make([]Chat, len(conversations))
	for i, c := range conversations {
		chats[i].Conversation = c
		if spark, ok := sparks[c.SparkID]; ok {
			chats[i].Spark = &spark
		}
	}
	return chats, err
}
