package generate

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"parley/shared/blob"
	"parley/shared/domain"
)

// personaCacheBytes bounds the personas that an Engine keeps.
const personaCacheBytes = 4 << 20

// persona is the first block of the system prompt. It may be 200 KB, so it is built and hashed once, not on every turn.
type persona struct {
	source personaSource
	text   string
	digest string
}

// personaSource is all of a spark that its persona is made from.
type personaSource struct{ name, discipline, description, prompt string }

func newPersonaCache() *blob.Cache[persona] {
	const entryBytes = 512
	// The source is as long as the text.
	return blob.NewCache(personaCacheBytes, func(p persona) int { return entryBytes + 2*len(p.text) })
}

// personaOf has no text for the zero spark.
func (e *Engine) personaOf(spark domain.Spark) persona {
	source := personaSource{spark.Name, spark.Discipline, spark.Description, spark.SystemPrompt}
	if cached, isCached := e.personas.Get(spark.ID); isCached && cached.source == source {
		return cached
	}
	built := persona{source: source}
	if spark.ID != "" {
		built.text = source.text()
	}
	sum := sha256.Sum256([]byte(built.text))
	built.digest = hex.EncodeToString(sum[:8])
	e.personas.Delete(spark.ID) // Add replaces nothing
	e.personas.Add(spark.ID, built)
	return built
}

func (s personaSource) text() string {
	text := "You are " + s.name
	if s.discipline != "" {
		text += ", " + s.discipline
	}
	return strings.TrimSpace(text+". "+s.description) + "\n\n" + s.prompt
}
