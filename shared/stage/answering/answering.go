// Package answering adds to a stage the services that use models.
package answering

import (
	"maps"
	"slices"

	"parley/shared/api"
	"parley/shared/api/aisdk"
	"parley/shared/api/chats"
	"parley/shared/api/completion"
	"parley/shared/api/knowledgeapi"
	"parley/shared/api/panels"
	"parley/shared/api/responses"
	"parley/shared/api/threads"
	"parley/shared/attachment"
	"parley/shared/conversation"
	"parley/shared/conversation/recall"
	"parley/shared/extract"
	"parley/shared/fetch"
	"parley/shared/generate"
	"parley/shared/knowledge"
	"parley/shared/llm"
	"parley/shared/mcp"
	"parley/shared/metering"
	"parley/shared/panel"
	"parley/shared/queue"
	"parley/shared/search"
	"parley/shared/stage"
)

// Parts are what the mains inject, so that each links only what it uses.
type Parts struct {
	Router *llm.Router
	// Extractor may be nil for a function that reads no files.
	Extractor extract.Extractor
}

// Stage is all of a stage's services.
type Stage struct {
	*stage.Stage
	Engine        *generate.Engine
	Files         *attachment.Service
	Conversations *conversation.Service
	Knowledge     *knowledge.Service
	Ingester      *knowledge.Worker
}

// New makes the services. It calls none of the ports.
func New(base *stage.Stage, parts Parts) (*Stage, error) {
	models := metering.NewModels(parts.Router, base.Store, base.Logger)
	web := fetch.New(base.Settings)
	files := attachment.New(base.Store, base.Bucket, web, parts.Extractor, base.Logger, base.Limits.Files)
	segments := search.NewCache(base.Bucket, base.Limits.KnowledgeCacheBytes)
	searcher := knowledge.NewSearcher(base.Store, segments, base.Queue, base.Logger)
	memory := recall.New(base.Bucket, search.NewCache(base.Bucket, base.Limits.RecallCacheBytes), base.Logger, base.Store.Now)
	engineParts := generate.Parts{Store: base.Store, Bucket: base.Bucket, Models: models, Files: files, Knowledge: searcher, Web: web,
		MCP: mcp.New(web.Transport(), base.Now), Logger: base.Logger}
	engine, err := generate.New(engineParts, base.Settings)
	if err != nil {
		return nil, err
	}
	return &Stage{
		Stage:         base,
		Engine:        engine,
		Files:         files,
		Conversations: conversation.New(engine, engineParts, memory, base.Queue),
		Knowledge:     knowledge.New(searcher, models),
		Ingester:      knowledge.NewWorker(base.Store, segments, base.Queue, models, files, base.Logger),
	}, nil
}

// ChatRoutes are those of the chats function.
func (s *Stage) ChatRoutes() []api.Route {
	return slices.Concat(
		chats.Routes(s.Accounts, s.Conversations, s.Files, s.Uploads, s.Purge),
		responses.Routes(s.Conversations, s.Engine, s.Files, s.Purge),
		aisdk.Routes(s.Conversations, s.Files),
	)
}

// CompletionRoutes are those of the completion function.
func (s *Stage) CompletionRoutes() []api.Route {
	return completion.Routes(s.Accounts, s.Engine, s.Files)
}

// ThreadRoutes are those of the threads function.
func (s *Stage) ThreadRoutes() []api.Route {
	return threads.Routes(s.Conversations, s.Engine, s.Files, s.Purge)
}

// PanelRoutes are those of the panels function.
func (s *Stage) PanelRoutes() []api.Route {
	parts := panel.Parts{Store: s.Store, Accounts: s.Accounts, Engine: s.Engine, Conversations: s.Conversations, Logger: s.Logger}
	return panels.Routes(panel.New(parts, panel.Limits{Sparks: s.Limits.PanelSparks, Passages: s.Limits.Passages}), s.Purge)
}

// KnowledgeRoutes are those of the knowledge function.
func (s *Stage) KnowledgeRoutes() []api.Route { return knowledgeapi.Routes(s.Knowledge) }

// Groups is every route, by the name of the function that serves it.
func (s *Stage) Groups() map[string][]api.Route {
	return map[string][]api.Route{
		"accounts":   s.AccountRoutes(),
		"chats":      s.ChatRoutes(),
		"completion": s.CompletionRoutes(),
		"knowledge":  s.KnowledgeRoutes(),
		"panels":     s.PanelRoutes(),
		"sparks":     s.SparkRoutes(),
		"threads":    s.ThreadRoutes(),
		"uploads":    s.UploadRoutes(),
	}
}

// Routes is every route.
func (s *Stage) Routes() []api.Route {
	groups := s.Groups()
	var routes []api.Route
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		routes = append(routes, groups[name]...)
	}
	return routes
}

// Workers is the handler of each queue.
func (s *Stage) Workers() map[queue.Name]queue.Handler {
	return map[queue.Name]queue.Handler{
		queue.Summarize: s.Conversations.Summarize,
		queue.Ingest:    s.Ingester.Ingest,
		queue.Purge:     s.Purge.Purge,
	}
}

// Unwired is a stage whose routes can be listed but not served.
func Unwired() *Stage { return &Stage{Stage: &stage.Stage{}} }
