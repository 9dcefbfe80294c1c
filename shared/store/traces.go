package store

import (
	"context"
	"iter"
	"strconv"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

// A trace has a row of its own, since every later turn reads its message's.
type traceRow struct {
	Persona   string          `json:"persona,omitzero"`
	Summary   int64           `json:"summary,omitzero"`
	Recalled  []int64         `json:"recalled,omitzero"`
	Elsewhere []messageRefRow `json:"elsewhere,omitzero"`
	Memories  []string        `json:"memories,omitzero"`
	Passages  []citationRow   `json:"passages,omitzero"`
	Steps     []traceStepRow  `json:"steps,omitzero"`
	// A large trace is in the bucket instead.
	Spilled string `json:"spilled,omitzero"`
}

type messageRefRow struct {
	ChatID string `json:"chat"`
	Seq    int64  `json:"seq"`
}

type traceStepRow struct {
	Milliseconds int64       `json:"ms"`
	Model        modelRow    `json:"model,omitzero"`
	Usage        usageRow    `json:"usage,omitzero"`
	Failure      domain.Code `json:"failure,omitzero"`
	Call         *callRow    `json:"call,omitzero"`
	Result       *resultRow  `json:"result,omitzero"`
}

func tracesOf(c domain.Conversation) span {
	return span{conversationPartition(c.AccountID, c.ID), "trace#"}
}

func traceKey(c domain.Conversation, seq int64) table.Key { return tracesOf(c).key(ordinal(seq)) }

// putTrace also returns the key of the object that it spilled to, if it did.
func (s *Store) putTrace(ctx context.Context, c domain.Conversation, seq int64, trace domain.Trace) (table.Op, []string, error) {
	item := newItem(traceKey(c, seq), traceRow{
		Persona: trace.PersonaDigest, Summary: trace.SummaryThrough, Recalled: trace.Recalled, Passages: convert(trace.Passages, citationRowOf),
		Memories: trace.Memories, Elsewhere: convert(trace.RecalledElsewhere, func(ref domain.MessageRef) messageRefRow { return messageRefRow(ref) }),
		Steps: convert(trace.Steps, func(step domain.TraceStep) traceStepRow {
			return traceStepRow{step.Duration.Milliseconds(), modelRow(step.Model), usageRow(step.Usage), step.Failure, (*callRow)(step.Call), (*resultRow)(step.Result)}
		}),
	})
	if len(item.Data) <= maxInlineBytes {
		return table.Put(item), nil, nil
	}
	object, err := s.spill(ctx, ConversationPrefix(c.AccountID, c.ID), item.Data)
	return table.Put(newItem(item.Key, traceRow{Spilled: object})), []string{object}, err
}

// Trace reads the trace of an answer.
func (s *Store) Trace(ctx context.Context, c domain.Conversation, seq int64) (domain.Trace, error) {
	row, err := getRow[traceRow](ctx, s, traceKey(c, seq))
	if err != nil {
		return domain.Trace{}, err
	}
	if row == nil {
		return domain.Trace{}, domain.NotFound("Trace")
	}
	return s.loadTrace(ctx, c, seq, *row)
}

// Traces yields the traces of a conversation's answers, oldest first, holding few at a time.
func (s *Store) Traces(ctx context.Context, c domain.Conversation) iter.Seq2[domain.Trace, error] {
	traces := tracesOf(c)
	return mapEach(s.each(ctx, traces.between(1, c.Head)), func(item table.Item) (domain.Trace, error) {
		row, err := decodeBytes[traceRow](item.Data)
		if err != nil {
			return domain.Trace{}, err
		}
		seq, _ := strconv.ParseInt(traces.rest(item), 10, 64) // ordinal wrote it
		return s.loadTrace(ctx, c, seq, row)
	})
}

func (s *Store) loadTrace(ctx context.Context, c domain.Conversation, seq int64, row traceRow) (_ domain.Trace, err error) {
	if row.Spilled != "" {
		if row, err = getSpilled[traceRow](ctx, s, row.Spilled); err != nil {
			return domain.Trace{}, err
		}
	}
	if c.StaleFrom != 0 && seq >= c.StaleFrom {
		row.removeToolText() // as the purge will
	}
	return domain.Trace{
		Seq: seq, PersonaDigest: row.Persona, SummaryThrough: row.Summary, Recalled: row.Recalled, Passages: convert(row.Passages, citationRow.citation),
		Memories: row.Memories, RecalledElsewhere: convert(row.Elsewhere, func(ref messageRefRow) domain.MessageRef { return domain.MessageRef(ref) }),
		Steps: convert(row.Steps, func(step traceStepRow) domain.TraceStep {
			return domain.TraceStep{
				Duration: time.Duration(step.Milliseconds) * time.Millisecond, Model: domain.Model(step.Model), Usage: domain.Usage(step.Usage),
				Failure: step.Failure, Call: (*domain.ToolCall)(step.Call), Result: (*domain.ToolResult)(step.Result),
			}
		}),
	}, nil
}
