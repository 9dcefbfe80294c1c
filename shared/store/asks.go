package store

import (
	"cmp"
	"context"
	"iter"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

func asksOf(panel domain.Conversation) span {
	return span{conversationPartition(panel.AccountID, panel.ID), "ask#"}
}

type askRow struct {
	ID          string       `json:"id"`
	Number      int64        `json:"number,omitzero"`
	CreatedAt   time.Time    `json:"created,omitzero"`
	Question    questionRow  `json:"question,omitzero"`
	Groups      []groupRow   `json:"groups,omitempty"`
	Answers     []answerRow  `json:"answers,omitempty"`
	Failures    []failureRow `json:"failures,omitempty"`
	ThemesError string       `json:"themesError,omitzero"`
	// Spilled is the object that holds a large ask.
	Spilled string `json:"spilled,omitzero"`
}

type questionRow struct {
	Text    string              `json:"text"`
	Type    domain.QuestionType `json:"type"`
	Min     int64               `json:"min,omitzero"`
	Max     int64               `json:"max,omitzero"`
	Options []string            `json:"options,omitempty"`
}

type answerRow struct {
	SparkID    string `json:"spark"`
	SparkName  string `json:"name"`
	Discipline string `json:"discipline,omitzero"`
	Value      string `json:"value"`
	Reasons    string `json:"reasons"`
	Theme      string `json:"theme,omitzero"`
}

type failureRow struct {
	SparkID string      `json:"spark"`
	Code    domain.Code `json:"code"`
	Message string      `json:"message"`
}

func newAskRow(ask domain.Ask) askRow {
	return askRow{
		ID: ask.ID, Number: ask.Number, CreatedAt: ask.CreatedAt, Question: questionRow(ask.Question), ThemesError: ask.ThemesError,
		Groups:   convert(ask.Groups, newGroupRow),
		Answers:  convert(ask.Answers, func(answer domain.Answer) answerRow { return answerRow(answer) }),
		Failures: convert(ask.Failures, func(failure domain.Failure) failureRow { return failureRow(failure) }),
	}
}

func (s *Store) loadAsk(ctx context.Context, row askRow) (ask domain.Ask, err error) {
	if row.Spilled != "" {
		row, err = getSpilled[askRow](ctx, s, row.Spilled)
	}
	return domain.Ask{
		ID: row.ID, Number: row.Number, CreatedAt: row.CreatedAt, Question: domain.Question(row.Question), ThemesError: row.ThemesError,
		Groups:   convert(row.Groups, groupRow.group),
		Answers:  convert(row.Answers, func(answer answerRow) domain.Answer { return domain.Answer(answer) }),
		Failures: convert(row.Failures, func(failure failureRow) domain.Failure { return domain.Failure(failure) }),
	}, err
}

// askRecordRow is an idempotency record. It holds its ask as it began, and once that is stored, its number.
type askRecordRow struct {
	Fingerprint string `json:"fingerprint"`
	Ask         askRow `json:"ask"`
}

func (s *Store) putAskRecord(panel domain.Conversation, record IdempotencyRecord, ask askRow) table.Op {
	return s.putExpiring(idempotencyRecordKey(panel, record.Key), askRecordRow{record.Fingerprint, ask}, idempotencyLifetime)
}

// AskByKey reads the ask that an Idempotency-Key began, with its request's
// fingerprint. The ask is nil when the key is new or forgotten.
func (s *Store) AskByKey(ctx context.Context, panel domain.Conversation, key string) (*domain.Ask, string, error) {
	record, err := getUnexpired[askRecordRow](ctx, s, idempotencyRecordKey(panel, key))
	if record == nil || err != nil {
		return nil, "", err
	}
	row := &record.Ask
	if row.Number != 0 {
		if row, err = getRow[askRow](ctx, s, asksOf(panel).key(ordinal(row.Number))); row == nil {
			return nil, "", cmp.Or[error](err, domain.NotFound(string(panel.Kind)))
		}
	}
	ask, err := s.loadAsk(ctx, *row)
	return &ask, record.Fingerprint, err
}

// BeginAsk remembers under a key an ask that has no answers yet, so that a retry asks the same of the same sparks.
func (l *Lease) BeginAsk(ctx context.Context, panel domain.Conversation, ask domain.Ask, record IdempotencyRecord) error {
	return l.renewWith(ctx, "", []table.Op{l.store.putAskRecord(panel, record, newAskRow(ask))})
}

// CommitAsk stores an ask at its number, which may be that of an earlier try, and
// ends the lease. record has no key for a request that had none.
func (l *Lease) CommitAsk(ctx context.Context, panel domain.Conversation, ask domain.Ask, record IdempotencyRecord) error {
	s, key := l.store, asksOf(panel).key(ordinal(ask.Number))
	item := newItem(key, newAskRow(ask))
	if len(item.Data) > maxInlineBytes {
		object, err := s.spill(ctx, ConversationPrefix(panel.AccountID, panel.ID), item.Data)
		if err != nil {
			return err
		}
		item = newItem(key, askRow{ID: ask.ID, Spilled: object})
	}
	ops := []table.Op{table.Put(item)}
	if record.Key != "" {
		ops = append(ops, s.putAskRecord(panel, record, askRow{ID: ask.ID, Number: ask.Number}))
	}
	return l.change(ctx, func(next *Conversation) []table.Op {
		next.Head, next.lease = max(next.Head, ask.Number), leaseRow{}
		s.touch(next)
		return ops
	})
}

// Asks yields a panel's asks from a number on, oldest first, holding few at a time.
func (s *Store) Asks(ctx context.Context, panel domain.Conversation, first int64) iter.Seq2[domain.Ask, error] {
	asks := asksOf(panel)
	query := asks.query()
	query.From = asks.prefix + ordinal(max(first, 1))
	return mapEach(eachRow[askRow](ctx, s, query), func(row askRow) (domain.Ask, error) { return s.loadAsk(ctx, row) })
}
