package generate

import (
	"context"
	"errors"

	"parley/shared/domain"
)

// NewTrace starts the trace of a request's run.
func (e *Engine) NewTrace(request Request) domain.Trace {
	return domain.Trace{PersonaDigest: e.personaOf(request.Spark.Spark).digest, SummaryThrough: request.Checkpoint.Through}
}

// Record adds an event of its run to a trace.
func Record(trace *domain.Trace, event Event) {
	switch event := event.(type) {
	case Context:
		trace.Passages, trace.Recalled, trace.RecalledElsewhere = event.Passages, nil, nil
		trace.Memories = domain.Map(event.Memories, func(memory domain.Memory) string { return memory.ID })
		for _, message := range event.Recalled {
			if message.Chat.ID == "" {
				trace.Recalled = append(trace.Recalled, message.Seq)
			} else {
				trace.RecalledElsewhere = append(trace.RecalledElsewhere, domain.MessageRef{ChatID: message.Chat.ID, Seq: message.Seq})
			}
		}
	case Attempt:
		step := domain.TraceStep{Duration: event.Duration, Model: event.Model, Usage: event.Usage}
		if errors.Is(event.Err, context.Canceled) {
			step.Failure = domain.Code(domain.FinishCancelled)
		} else if event.Err != nil {
			step.Failure = domain.AsError(event.Err).Code
		}
		trace.Steps = append(trace.Steps, step)
	case ToolResult:
		trace.Steps = append(trace.Steps, domain.TraceStep{Duration: event.Duration, Call: &event.Call, Result: &event.ToolResult})
	}
}
