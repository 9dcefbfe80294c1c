package generate

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"parley/shared/domain"
	"parley/shared/telemetry"
)

// The bounds of the tools that the server runs.
const (
	// maxToolSteps is how often they run in one answer before they are no longer offered.
	maxToolSteps    = 6
	maxCallsPerStep = 8
	maxResultTokens = 8000
	minResultTokens = 50
	toolTimeout     = 120 * time.Second
)

// Tool runs on the server, and never appears in a reply's tool calls.
type Tool interface {
	Definition() domain.Tool
	// Call returns about maxTokens at most. Its error's Message is told to the
	// model. The calls of one step run at the same time.
	Call(ctx context.Context, arguments []byte, maxTokens int) (ToolOutput, error)
}

// ToolOutput is what a Tool gives the model, and what it adds to the answer.
// Citations are the passages in Content, which the answer may go on to cite.
type ToolOutput struct {
	Content   string
	Citations []domain.Citation
	Images    []domain.Image
}

// isAllowed reports whether the stage and a spark's list, which is nil for all, allow an internal tool.
func (e *Engine) isAllowed(sparkTools []string, name string) bool {
	return (len(e.toolNames) == 0 || slices.Contains(e.toolNames, name)) && (sparkTools == nil || slices.Contains(sparkTools, name))
}

// MayOffer reports whether an internal tool that a request brings is allowed, and the caller has none of that name.
func (e *Engine) MayOffer(request Request, name string) bool {
	isCallers := slices.ContainsFunc(request.Options.Tools, func(tool domain.Tool) bool { return tool.Name == name })
	return !isCallers && e.isAllowed(request.Spark.Settings.InternalTools, name)
}

// offerTools chooses the internal tools that have something to work on, and adds the request's.
func (r *run) offerTools() {
	for _, tool := range r.engine.tools {
		if tool.run = r; r.engine.isAllowed(r.Spark.Settings.InternalTools, tool.Name) && tool.isUseful(r) {
			r.tools = append(r.tools, tool)
		}
	}
	r.tools = append(r.tools, r.Tools...)
}

// tool finds one of the server's that is on offer, or nil.
func (r *run) tool(name string) Tool {
	if i := slices.IndexFunc(r.tools, func(tool Tool) bool { return tool.Definition().Name == name }); i >= 0 {
		return r.tools[i]
	}
	return nil
}

// runTools runs a step's calls in parallel. A failure is a result too.
func (r *run) runTools(ctx context.Context, calls []domain.ToolCall) []domain.ToolResult {
	if len(calls) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	outputs, results := make([]ToolOutput, len(calls)), make([]ToolResult, len(calls))
	maxTokens := min(maxResultTokens, r.toolRoom/min(len(calls), maxCallsPerStep))
	var running sync.WaitGroup
	for i, call := range calls {
		r.emit(ToolCall(call))
		results[i] = ToolResult{Call: call, ToolResult: domain.ToolResult{CallID: call.ID, IsError: true}}
		switch {
		case i >= maxCallsPerStep:
			outputs[i].Content = "Not run: too many calls at once."
		case maxTokens < minResultTokens:
			outputs[i].Content = "Not run: there is no room for more results. Answer with what you have."
		default:
			running.Go(func() {
				began := time.Now()
				outputs[i], results[i].IsError = r.runTool(ctx, call, maxTokens)
				results[i].Duration = time.Since(began)
			})
		}
	}
	running.Wait()
	var told []domain.ToolResult
	for i, output := range outputs {
		results[i].Content = output.Content
		r.toolRoom -= domain.EstimateTokens(output.Content)
		r.passages = append(r.passages, output.Citations...)
		r.addImages(output.Images)
		r.emit(results[i])
		told = append(told, results[i].ToolResult)
	}
	if r.toolSteps++; r.toolSteps == maxToolSteps {
		r.tools = nil
	}
	return told
}

func (r *run) runTool(ctx context.Context, call domain.ToolCall, maxTokens int) (output ToolOutput, isError bool) {
	// No recover is above this goroutine, and what it reads comes from anywhere.
	err := telemetry.Recovering(func() (err error) {
		output, err = r.tool(call.Name).Call(ctx, call.Arguments, maxTokens)
		return err
	})()
	if err != nil {
		level := slog.LevelWarn
		if domain.HasCode(err, domain.CodeInternal) {
			level = slog.LevelError
		}
		r.engine.parts.Logger.Log(ctx, level, "tool failed", "tool", call.Name, "error", domain.AsError(err))
		return ToolOutput{Content: "The tool failed: " + domain.AsError(err).Message}, true
	}
	return output, false
}

func (r *run) addImages(images []domain.Image) {
	for _, image := range images {
		hasKey := func(other domain.Image) bool { return other.Key == image.Key }
		if !slices.ContainsFunc(r.images(), hasKey) {
			r.imageKeys = append(r.imageKeys, image.Key)
		}
		if !slices.ContainsFunc(r.outcome.Images, hasKey) {
			r.outcome.Images = append(r.outcome.Images, image)
		}
	}
}
