package llm

import (
	"maps"
	"slices"
	"sync"
	"time"

	"parley/shared/config"
	"parley/shared/domain"
)

const (
	// probeInterval is how often one request tries a model that is down.
	probeInterval = 15 * time.Second
	// outageLifetime is how long an outage is remembered if no request does.
	outageLifetime = 5 * time.Minute
)

// DefaultFallbacks lists the default models of the stage's other providers.
// Only the vendors' own public APIs stand in for each other, since text that
// was sent anywhere else is meant to stay there.
func (r *Router) DefaultFallbacks(model domain.Model) []domain.Model {
	others := slices.DeleteFunc(slices.Clone(r.interchangeable), func(other domain.Model) bool { return other.Provider == model.Provider })
	if len(others) == len(r.interchangeable) {
		return nil
	}
	return others
}

// VisionFallbacks is DefaultFallbacks for VisionModel, with each provider's cheap model.
func (r *Router) VisionFallbacks() []domain.Model {
	return domain.Map(r.DefaultFallbacks(r.vision), func(model domain.Model) domain.Model {
		known, _ := vendorNamed(model.Provider)
		return domain.Model{Provider: known.name, Name: known.cheap}
	})
}

func (r *Router) chooseFallbacks(settings config.Settings) {
	isPublic := map[string]bool{
		domain.OpenAI:    settings.OpenAIBaseURL == "" && !r.compatible,
		domain.Anthropic: settings.AnthropicBaseURL == "",
		domain.Google:    settings.GoogleBaseURL == "",
	}
	for _, known := range catalog {
		if model, err := r.Resolve("", known.name, ""); err == nil && settings.Fallback && isPublic[model.Provider] {
			r.interchangeable = append(r.interchangeable, model)
		}
	}
}

// candidates lists the models to ask, each once, and those that are down last.
func (r *Router) candidates(request Request) []domain.Model {
	models := []domain.Model{request.Model}
	for _, model := range request.Fallbacks {
		if r.has(model.Provider) && !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	for i, model := range models {
		if len(models) > 1 && r.outages.admits(model) {
			return slices.Concat(models[i:], models[:i])
		}
	}
	return models
}

// outages is a circuit breaker for each model. The zero value is ready.
type outages struct {
	mu        sync.Mutex
	nextProbe map[domain.Model]time.Time
}

// admits reports whether a model is worth asking: it is not known to be down,
// or it is this request's turn to find out.
func (o *outages) admits(model domain.Model) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	next, isDown := o.nextProbe[model]
	if isDown && time.Now().Before(next) {
		return false
	}
	if isDown {
		o.nextProbe[model] = time.Now().Add(probeInterval)
	}
	return true
}

// record notes how a call ended.
func (o *outages) record(model domain.Model, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	// An empty reply may be the prompt's doing, and must not divert others' requests.
	if !IsProviderFault(err) || failureOf(err).class == noContent {
		delete(o.nextProbe, model)
		return
	}
	if o.nextProbe == nil {
		o.nextProbe = map[domain.Model]time.Time{}
	}
	maps.DeleteFunc(o.nextProbe, func(_ domain.Model, next time.Time) bool { return time.Since(next) > outageLifetime })
	o.nextProbe[model] = time.Now().Add(probeInterval)
}
