package llm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/shared/domain"
)

const (
	// maxTools is the most that every provider takes. A caller may send as
	// many, and the internal ones come on top.
	maxTools = 128
	// overflowTool is the tool through which a model reaches those beyond the limit.
	overflowTool = "parley_call_another_tool"
)

// withinToolLimit returns at most maxTools tools, of which the last stands for any that
// did not fit. The tool named keep is not among those.
func withinToolLimit(tools []domain.Tool, keep string) []domain.Tool {
	if len(tools) <= maxTools {
		return tools
	}
	tools = slices.Clone(tools)
	if at := slices.IndexFunc(tools, func(tool domain.Tool) bool { return tool.Name == keep }); at >= maxTools-1 {
		tools[at], tools[maxTools-2] = tools[maxTools-2], tools[at]
	}
	var names []string
	var guide strings.Builder
	for _, tool := range tools[maxTools-1:] {
		names = append(names, tool.Name)
		fmt.Fprintf(&guide, "%s: %s\nSchema of its arguments: %s\n\n", tool.Name, tool.Description, tool.Parameters)
	}
	name, _ := json.Marshal(map[string]any{"type": "string", "description": guide.String(), "enum": names}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return append(tools[:maxTools-1], domain.Tool{
		Name:        overflowTool,
		Description: "Calls one of the further tools that are described under its name parameter.",
		Parameters:  fmt.Appendf(nil, `{"type":"object","properties":{"name":%s,"arguments":{"type":"object"}},"required":["name","arguments"]}`, name),
	})
}

// unwrapOverflowCalls turns each call of overflowTool into the call that it stands for.
func unwrapOverflowCalls(reply domain.Message) {
	for i, part := range reply.Parts {
		if part.Call == nil || part.Call.Name != overflowTool {
			continue
		}
		inner := struct {
			Name      string         `json:"name"`
			Arguments jsontext.Value `json:"arguments"`
		}{Arguments: []byte("{}")}
		if json.Unmarshal(part.Call.Arguments, &inner) == nil && inner.Name != "" {
			part.Call.Name, part.Call.Arguments = inner.Name, inner.Arguments
			reply.Parts[i].State = nil // it vouches for the call as the model made it
		}
	}
}
