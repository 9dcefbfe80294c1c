package domain

import "strings"

// MCPServer is a server of the Model Context Protocol, whose tools a spark may call.
type MCPServer struct {
	// Name starts the names that its tools have for the model.
	Name string
	URL  string
	// Headers go with every request. Their values are secret, and one that is empty is not sent.
	Headers map[string]string
	// AllowedTools is nil for all that the server lists.
	AllowedTools []string
	// IsShared offers the tools to other accounts than the spark's owner too.
	IsShared bool
}

// Size is the bytes in the server's address, headers and list of tools.
func (s MCPServer) Size() int {
	return len(s.URL) + sizeOfPairs(s.Headers) + len(strings.Join(s.AllowedTools, ","))
}
