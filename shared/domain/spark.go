package domain

import "time"

// Spark is a persona: a name, a system prompt and a knowledge base.
type Spark struct {
	ID           string
	OwnerID      string
	Slug         string // unique among the owner's sparks; may be empty
	Name         string
	Discipline   string
	Description  string
	SystemPrompt string
	IsPublic     bool
	TeamID       string
	Settings     SparkSettings
	CreatedAt    time.Time
	UpdatedAt    time.Time
}

// Size is the bytes in those of the spark's texts that can be long.
func (s Spark) Size() int {
	size := len(s.Name) + len(s.Discipline) + len(s.Description) + len(s.SystemPrompt) + sizeOfPairs(s.Settings.GuestFilter)
	for _, server := range s.Settings.MCPServers {
		size += server.Size()
	}
	return size
}

func sizeOfPairs(pairs map[string]string) int {
	size := 0
	for name, value := range pairs {
		size += len(name) + len(value)
	}
	return size
}

// SparkSettings are how a spark answers. Only its owner reads them.
type SparkSettings struct {
	// Model yields to a request's, and wins over the team's and the stage's.
	Model Model
	// FallbackModels is nil for the stage's default, and empty for none.
	FallbackModels  []Model
	Temperature     *float64
	MaxOutputTokens int // zero for the model's own limit
	// InternalTools is nil for all that the stage offers, and empty for none.
	InternalTools []string
	// GuestFilter binds every search that is made for a token or another account.
	GuestFilter map[string]string
	Memory      MemoryScope
	MCPServers  []MCPServer
}

// MemoryScope is how far back a spark remembers. Anything but MemoryEndUser means MemoryChat.
type MemoryScope string

// The scopes of memory.
const (
	MemoryChat    MemoryScope = "chat"
	MemoryEndUser MemoryScope = "endUser" // also the end user's other chats with the spark
)

// ToolForget is the one internal tool whose name a caller's own tool may take.
const ToolForget = "FORGET"

// InternalToolNames lists the tools that run on the server.
func InternalToolNames() []string {
	return []string{
		"GET_SPARK_RAG", "DOCUMENT_PROCESSING", "WEB_SEARCH", "ANALYZE_LINK", "GENERATE_IMAGE", "DISPLAY_IMAGE", "GET_IMAGE_DETAILS", ToolForget,
	}
}

// SparkView is a spark with the facts that decide who may talk to it.
type SparkView struct {
	Spark
	OwnerTeamID string
	IsShared    bool // with the caller
	// Manifest is the stored row that names the spark's knowledge index, or nil.
	Manifest []byte
}
