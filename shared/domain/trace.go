package domain

import "time"

// Trace says why an answer came out as it did. It names the summary and the
// messages that the model was given, and holds none of their text.
type Trace struct {
	// Seq is the answer's, in a trace that was read from the store.
	Seq int64
	// PersonaDigest changes whenever the spark's part of the prompt does.
	PersonaDigest     string
	SummaryThrough    int64
	Recalled          []int64
	RecalledElsewhere []MessageRef
	Memories          []string
	Passages          []Citation
	Steps             []TraceStep
}

// MessageRef names a message of another chat.
type MessageRef struct {
	ChatID string
	Seq    int64
}

// TraceStep is an attempt of a model or, if it has a Call, a tool that the server ran.
type TraceStep struct {
	Duration time.Duration

	Model Model
	Usage Usage
	// Failure is empty for an attempt that gave a reply.
	Failure Code

	Call   *ToolCall
	Result *ToolResult
}
