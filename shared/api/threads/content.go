package threads

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/api/answer"
	"parley/shared/domain"
)

// The types of content item.
const (
	itemText       = "text"
	itemToolUse    = "tool_use"
	itemToolResult = "tool_result"
)

// clientTool is the one type of tool that runs outside Snowflake.
const clientTool = "generic"

// RunMessage is a message in Snowflake's shape.
type RunMessage struct {
	Role    domain.Role   `json:"role" enum:"user,assistant"`
	Content []ContentItem `json:"content"`
}

// ContentItem is a piece of a message.
type ContentItem struct {
	Type        string          `json:"type" doc:"text, tool_use or tool_result."`
	Text        *string         `json:"text,omitzero"`
	Annotations []Annotation    `json:"annotations,omitempty"`
	ToolUse     *ToolUse        `json:"tool_use,omitzero"`
	ToolResult  *ItemToolResult `json:"tool_result,omitzero"`
	Summary     string          `json:"summary,omitzero"`
}

// Annotation is a passage that the answer rests on.
type Annotation struct {
	Type           string `json:"type"`
	Index          int    `json:"index"`
	SearchResultID string `json:"search_result_id"`
	DocID          string `json:"doc_id"`
	DocTitle       string `json:"doc_title"`
	Text           string `json:"text"`
}

// ToolUse is a call for the client to run.
type ToolUse struct {
	ToolUseID         string         `json:"tool_use_id"`
	Type              string         `json:"type,omitzero"`
	Name              string         `json:"name"`
	Input             jsontext.Value `json:"input"`
	ClientSideExecute bool           `json:"client_side_execute,omitzero"`
}

// ItemToolResult answers a ToolUse.
type ItemToolResult struct {
	ToolUseID string          `json:"tool_use_id"`
	Status    string          `json:"status,omitzero" doc:"success or error."`
	Content   []ResultContent `json:"content"`
}

// ResultContent is text or JSON.
type ResultContent struct {
	Type string         `json:"type"`
	Text string         `json:"text,omitzero"`
	JSON jsontext.Value `json:"json,omitzero"`
}

// contentOf gives a message's text first, and then its calls or results.
func contentOf(message domain.Message) []ContentItem {
	var items []ContentItem
	calls, results := message.Calls(), message.Results()
	if text := message.Text(); text != "" || len(calls)+len(results) == 0 {
		items = append(items, ContentItem{Type: itemText, Text: &text, Annotations: annotationsOf(message.Outcome)})
	}
	for _, call := range calls {
		items = append(items, ContentItem{Type: itemToolUse, ToolUse: &ToolUse{call.ID, clientTool, call.Name, call.Arguments, true}})
	}
	for _, result := range results {
		wire := &ItemToolResult{ToolUseID: result.CallID, Status: "success", Content: []ResultContent{{Type: itemText, Text: result.Content}}}
		if result.IsError {
			wire.Status = "error"
		}
		items = append(items, ContentItem{Type: itemToolResult, ToolResult: wire})
	}
	return items
}

func annotationsOf(outcome *domain.Outcome) []Annotation {
	if outcome == nil {
		return nil
	}
	annotations := make([]Annotation, len(outcome.Citations))
	for i, citation := range outcome.Citations {
		annotations[i] = Annotation{
			Type: "cortex_search_citation", Index: i + 1, SearchResultID: citation.ID,
			DocID: cmp.Or(citation.ItemID, citation.URL), DocTitle: answer.TitleOf(citation), Text: citation.Text,
		}
	}
	return annotations
}

// historyOf translates a run's messages. One that holds both tool results and text becomes two.
func historyOf(messages []RunMessage) ([]domain.Message, error) {
	if len(messages) < 1 || len(messages) > answer.MaxMessages {
		return nil, domain.Invalidf("messages must have from 1 to %d entries", answer.MaxMessages)
	}
	var history []domain.Message
	for i, message := range messages {
		if message.Role != domain.RoleUser && message.Role != domain.RoleAssistant {
			return nil, domain.Invalidf("messages[%d].role must be user or assistant", i)
		}
		said, results, err := message.split(fmt.Sprintf("messages[%d]", i))
		if err != nil {
			return nil, err
		}
		if len(results) > 0 {
			history = append(history, domain.ResultsMessage(results))
		}
		if len(results) == 0 || !said.IsEmpty() {
			history = append(history, said)
		}
	}
	return history, nil
}

// split parts what a message says from the tool results that it brings.
func (m RunMessage) split(field string) (domain.Message, []domain.ToolResult, error) {
	var texts []string
	var calls []domain.Part
	var results []domain.ToolResult
	isUser := m.Role == domain.RoleUser
	for i, item := range m.Content {
		switch {
		case item.Type == itemText && item.Text != nil:
			texts = append(texts, *item.Text)
		case item.Type == itemToolResult && item.ToolResult != nil && isUser:
			results = append(results, item.ToolResult.domain())
		case item.Type == itemToolUse && item.ToolUse != nil && !isUser:
			sent := answer.SentFunction{Name: item.ToolUse.Name, Arguments: item.ToolUse.Input}
			call, err := sent.Domain(fmt.Sprintf("%s.content[%d].tool_use", field, i), item.ToolUse.ToolUseID)
			if err != nil {
				return domain.Message{}, nil, err
			}
			calls = append(calls, domain.Part{Call: &call})
		case isUser:
			return domain.Message{}, nil, domain.Invalidf("%s.content[%d] must be a text or a tool_result", field, i)
		}
	}
	said := domain.TextMessage(m.Role, strings.Join(texts, "\n"))
	said.Parts = append(said.Parts, calls...)
	return said, results, nil
}

func (r ItemToolResult) domain() domain.ToolResult {
	texts := make([]string, len(r.Content))
	for i, content := range r.Content {
		texts[i] = content.Text + string(answer.Compact(content.JSON))
	}
	return domain.ToolResult{CallID: r.ToolUseID, Content: strings.Join(texts, "\n"), IsError: r.Status == "error"}
}
