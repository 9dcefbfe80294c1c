package dev

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"parley/shared/domain"
	"parley/shared/llm"
)

// NoModelNotice opens every reply of the built-in responder.
const NoModelNotice = "No model is configured. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY and start `parley dev` again."

// How much the responder quotes of each thing, and keeps as a summary.
const (
	quoteBytes   = 400
	summaryBytes = 4000
)

// material matches the blocks that package generate marks as reference text, and the mark that cites one.
var material = regexp.MustCompile(`(?s)(\[cite:\w+\] )?<material source="((?:[^"\\]|\\.)*)">\n(.*?)\n</material>`)

// responder stands in for a model so that `parley dev` can be tried with no
// key. It thinks nothing: it quotes what it was given, but for the spark's prompt.
type responder struct{}

func (responder) Generate(_ context.Context, request llm.Request) (llm.Response, error) {
	if request.Format != nil && !request.Light || request.Choice.Mode == domain.ToolsRequired {
		return llm.Response{}, domain.Errorf(domain.CodeProviderRefused, "JSON replies and tool calls need a model. %s", NoModelNotice)
	}
	last := request.Messages[len(request.Messages)-1]
	text := quoteRequest(request, last)
	if request.Light {
		summary, _ := json.Marshal(map[string]any{"summary": keepRecord(last.Text()), "memories": keepFacts(last.Text())}) // plain values always encode
		text = string(summary)
	}
	if request.OnText != nil {
		for word := range strings.SplitAfterSeq(text, " ") {
			request.OnText(word)
		}
	}
	return llm.Response{Message: domain.TextMessage(domain.RoleAssistant, text), Finish: domain.FinishStop}, nil
}

func quoteRequest(request llm.Request, last domain.Message) string {
	var reply strings.Builder
	reply.WriteString(NoModelNotice + " Until then, this is what the spark was given.\n")
	quote := func(label, text string) {
		text = strings.Join(strings.Fields(text), " ")
		if clipped := domain.Clip(text, quoteBytes); clipped != text {
			text = clipped + "…"
		}
		if text != "" {
			fmt.Fprintf(&reply, "\n- **%s:** %s", label, text)
		}
	}
	quoteBlock := func(label, text string) {
		blocks := material.FindAllStringSubmatch(text, -1)
		for _, block := range blocks {
			source := block[2]
			// Only a passage is named in the user's words, which stay as they are.
			if isPassage := block[1] != ""; !isPassage {
				source = strings.ToUpper(source[:1]) + source[1:]
			}
			quote(source, block[3])
			reply.WriteString(strings.TrimSpace(block[1]))
		}
		if len(blocks) == 0 && label != "" && !strings.Contains(text, "<material>") {
			quote(label, text)
		}
	}
	// The first block is the spark's prompt, which only its owner may read. Of the others, only the summary is quoted.
	for i, block := range request.System {
		if i > 0 {
			quoteBlock("", block)
		}
	}
	if earlier := len(request.Messages) - 1; earlier > 0 {
		quote("Recent messages", fmt.Sprint(earlier))
	}
	for _, part := range last.Parts {
		quoteBlock("Message", part.Text)
	}
	for _, result := range last.Results() {
		quote("Tool result", result.Content)
	}
	return reply.String()
}

// keepRecord stands in for background work. Its summary is both ends of the
// record, without the responder's own replies; it cannot read an image.
func keepRecord(input string) string {
	var record strings.Builder
	for _, block := range material.FindAllStringSubmatch(input, -1) {
		for line := range strings.Lines(block[3] + "\n") {
			if !strings.Contains(line, NoModelNotice) && !strings.HasPrefix(strings.TrimSpace(line), "- **") && strings.TrimSpace(line) != "" {
				record.WriteString(line)
			}
		}
	}
	text := record.String()
	if len(text) > summaryBytes {
		text = domain.Clip(text, summaryBytes/2) + "\n…\n" + text[len(domain.Clip(text, len(text)-summaryBytes/2)):]
	}
	return NoModelNotice + "\n" + text
}

// aboutUser matches a numbered message of the user's that begins with "I" or "My" and asks nothing.
var aboutUser = regexp.MustCompile(`(?m)^#(\d+) \[[^\]]*\] user: ((?:I|My)\b[^?\n]*)$`)

// keepFacts stands in for the making of memories, with the user's own words.
func keepFacts(input string) (facts []map[string]any) {
	for _, said := range aboutUser.FindAllStringSubmatch(input, -1) {
		facts = append(facts, map[string]any{"text": domain.Clip(said[2], domain.MaxMemoryLength), "messages": []json.Number{json.Number(said[1])}})
	}
	return facts
}
