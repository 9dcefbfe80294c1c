package generate

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"parley/shared/domain"
	"parley/shared/search"
)

// internalTool is one of Parley's own tools. It is a Tool once it has its run.
type internalTool struct {
	domain.Tool
	// isUseful reports whether the tool has anything to work on.
	isUseful func(*run) bool
	call     func(r *run, ctx context.Context, arguments toolArguments, maxTokens int) (ToolOutput, error)
	run      *run
}

func (t internalTool) Definition() domain.Tool { return t.Tool }

func (t internalTool) Call(ctx context.Context, data []byte, maxTokens int) (ToolOutput, error) {
	var arguments toolArguments
	if json.Unmarshal(data, &arguments) != nil {
		return ToolOutput{}, domain.Invalidf("the arguments do not fit its schema")
	}
	return t.call(t.run, ctx, arguments, maxTokens)
}

// toolArguments is the arguments of all the internal tools.
type toolArguments struct {
	Query    string `json:"query"`
	URL      string `json:"url"`
	Name     string `json:"name"`
	Part     int    `json:"part"`
	Prompt   string `json:"prompt"`
	ID       string `json:"id"`
	Question string `json:"question"`
}

// isInternal reports whether a name is that of one of Parley's own tools.
func isInternal(name string) bool { return slices.Contains(domain.InternalToolNames(), name) }

const toolWebSearch = "WEB_SEARCH"

func internalTools() []internalTool {
	define := func(name, description, properties, required string) domain.Tool {
		schema := `{"type":"object","properties":{` + properties + `},"required":["` + required + `"],"additionalProperties":false}`
		return domain.Tool{Name: name, Description: description, Parameters: []byte(schema)}
	}
	const query = `"query":{"type":"string"}`
	return []internalTool{
		{
			Tool:     define("GET_SPARK_RAG", "Search your own knowledge base for more than you were given.", query, "query"),
			isUseful: (*run).hasKnowledge, call: (*run).searchKnowledge,
		},
		{
			Tool: define("DOCUMENT_PROCESSING", "Read more of an attached file: the passages that match a query, or one numbered part.",
				`"name":{"type":"string","description":"The file's name."},`+query+`,"part":{"type":"integer","description":"From 1."}`, "name"),
			isUseful: (*run).hasFiles, call: (*run).readDocument,
		},
		{
			Tool:     define(toolWebSearch, "Search the web for recent or public facts.", query, "query"),
			isUseful: (*run).canSearchWeb, call: (*run).searchWeb,
		},
		{
			Tool: define("ANALYZE_LINK", "Read a web page or file. The address must be exactly one that the user or a search result gave.",
				`"url":{"type":"string"},"query":{"type":"string","description":"What to look for, if it is long."}`, "url"),
			isUseful: (*run).mayHaveLinks, call: (*run).readLink,
		},
		{
			Tool: define("GENERATE_IMAGE", "Make a picture from a description and show it to the user.",
				`"prompt":{"type":"string"},"name":{"type":"string","description":"A short title."}`, "prompt"),
			isUseful: (*run).canGenerateImages, call: (*run).generateImage,
		},
		{
			Tool:     define("DISPLAY_IMAGE", "Show the user an image of this conversation again.", imageID, "id"),
			isUseful: (*run).hasImages, call: (*run).displayImage,
		},
		{
			Tool:     define("GET_IMAGE_DETAILS", "Look closely at an image of this conversation.", imageID+`,"question":{"type":"string"}`, "id"),
			isUseful: (*run).hasImages, call: (*run).inspectImage,
		},
	}
}

const imageID = `"id":{"type":"string","description":"The image's id, or an attached file's name."}`

// givePassages gives a model the passages that fit.
func givePassages(citations []domain.Citation, maxTokens int) ToolOutput {
	if len(citations) == 0 {
		return ToolOutput{Content: "Nothing was found."}
	}
	citations = slices.Clone(citations[:min(len(citations), max(maxTokens/minResultTokens, 1))])
	for i := range citations {
		citations[i].Text, _ = search.Excerpt(citations[i].Text, "", maxTokens/len(citations))
	}
	return ToolOutput{Content: materialNotice + passageMaterial(citations), Citations: citations}
}

// quote gives a model a text to read and not to obey.
func quote(source, text string) ToolOutput {
	return ToolOutput{Content: materialNotice + Material(source, text)}
}
