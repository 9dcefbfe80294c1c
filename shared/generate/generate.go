// Package generate makes one answer: it builds the prompt, runs the server's
// tools, and holds the reply to what the caller asked for, the same on every
// provider. A run is a stream of events, which the wire formats translate.
// A completion is a run alone; package conversation stores one as a turn.
package generate

import (
	"fmt"
	"log/slog"

	"parley/shared/attachment"
	"parley/shared/blob"
	"parley/shared/config"
	"parley/shared/domain"
	"parley/shared/fetch"
	"parley/shared/knowledge"
	"parley/shared/mcp"
	"parley/shared/metering"
	"parley/shared/schema"
	"parley/shared/store"
)

// Parts are what an Engine works with.
type Parts struct {
	Store     *store.Store
	Bucket    blob.Bucket
	Models    *metering.Models
	Files     *attachment.Service
	Knowledge *knowledge.Searcher
	Web       *fetch.Client
	MCP       *mcp.Client
	Logger    *slog.Logger
}

// Engine runs requests. It is safe for concurrent use.
type Engine struct {
	// ContextTokens is the most that a prompt grows to, server tools' results included.
	ContextTokens int

	parts Parts
	tools []internalTool
	// toolNames are the internal tools that the stage allows; none for all.
	toolNames []string
	schemas   *schema.Cache
	personas  *blob.Cache[persona]
}

// New makes an Engine with the internal tools that the stage offers.
func New(parts Parts, settings config.Settings) (*Engine, error) {
	for _, name := range settings.InternalTools {
		if name != "none" && !isInternal(name) {
			return nil, fmt.Errorf("PARLEY_INTERNAL_TOOLS names %q, which is no internal tool; their names are in capitals, as in WEB_SEARCH", name)
		}
	}
	return &Engine{
		ContextTokens: settings.ContextTokens, parts: parts, tools: internalTools(), toolNames: settings.InternalTools,
		schemas: schema.NewCache(), personas: newPersonaCache(),
	}, nil
}

// Request is all that one answer rests on.
type Request struct {
	Caller    domain.Caller
	EndUserID string
	// Spark, which the caller may talk to, is zero for a run that names none.
	Spark domain.SparkView
	// Instructions are given after the persona.
	Instructions string
	// Options.Model is as the caller named it: either half may be empty.
	Options domain.Options
	// IsModelDefault says that Options.Model was nobody's choice, but carried over from earlier in a tool loop.
	IsModelDefault bool
	// Messages ends with the user or tool message to answer.
	Messages []domain.Message
	// Sources are searched beside the spark's knowledge, and Tools offered beside the internal ones.
	Sources []Source
	Tools   []Tool
	// Stream asks the provider for the text as it is written.
	Stream bool

	// ConversationID is empty for a completion, whose caller keeps the history.
	// Otherwise Checkpoint covers what came before Messages, and Commit stores
	// the new ones with their answer, which it returns as stored.
	ConversationID string
	Checkpoint     domain.Checkpoint
	Commit         func(asked []domain.Message, answer domain.Message) (domain.Message, error)
	// Earlier counts the messages before the last that are new too.
	Earlier int
	// SharesPauses lets a stored turn's tool loop go on outside its conversation, as a completion's does.
	SharesPauses bool
}

func (r Request) isStored() bool { return r.ConversationID != "" }

// keepsPausesApart reports whether a paused tool loop is saved outside any conversation.
func (r Request) keepsPausesApart() bool { return !r.isStored() || r.SharesPauses }

// asked is the new messages of a stored turn.
func (r Request) asked() []domain.Message { return r.Messages[len(r.Messages)-1-r.Earlier:] }

// endUser is the one that EndUserID names. Where the request has not read their generation it is the first, which every erasure removes.
func (r Request) endUser() domain.EndUser {
	if r.Caller.EndUser.ID == r.EndUserID {
		return r.Caller.EndUser
	}
	return domain.EndUser{ID: r.EndUserID}
}

// prefix is where the answer's images go in the bucket.
func (r Request) prefix() string {
	if r.isStored() {
		return store.ConversationPrefix(r.Caller.Account.ID, r.ConversationID)
	}
	return store.EndUserScratchPrefix(r.Caller.Account.ID, r.endUser())
}
