package llm

import (
	"regexp"
	"strings"
	"unicode"

	"parley/shared/domain"
)

const maxNameBytes = 256

var pathName = regexp.MustCompile(`^(models/|tunedModels/)?[A-Za-z0-9][A-Za-z0-9._-]*$`)

// CheckProvider refuses a name that is not a provider's on any stage.
func CheckProvider(name string) error {
	_, err := checkNames("", name, name == domain.Bedrock)
	return err
}

// Resolve picks the model for a request. Each argument may be empty: a model
// alone implies its provider, a provider alone means its default model, and
// with neither the preferred provider is used if the stage has its key.
func (r *Router) Resolve(model, provider, preferredProvider string) (domain.Model, error) {
	provider, err := checkNames(model, provider, r.has(domain.Bedrock))
	if err != nil {
		return domain.Model{}, err
	}
	if r.has(BuiltIn) {
		return r.standard, nil
	}
	if provider == "" && r.has(preferredProvider) {
		provider = preferredProvider
	}
	switch {
	case provider == "":
		return orNoKey(r.standard)
	case !r.has(provider):
		return domain.Model{}, notConfigured(provider)
	case model != "":
		return domain.Model{Provider: provider, Name: model}, nil
	case provider == r.standard.Provider:
		return r.standard, nil
	}
	known, _ := vendorNamed(provider)
	return domain.Model{Provider: provider, Name: known.standard}, nil
}

// ParseModel reads "provider/model", whether or not the stage has that provider.
func ParseModel(text string) (domain.Model, error) {
	provider, name, _ := strings.Cut(text, "/")
	if provider == "" || name == "" {
		return domain.Model{}, domain.Invalidf("A model must be given as provider/model, such as openai/%s, not %q.", catalog[0].standard, clip(text, maxNameBytes))
	}
	if _, err := checkNames(name, provider, provider == domain.Bedrock); err != nil {
		return domain.Model{}, err
	}
	return domain.Model{Provider: provider, Name: name}, nil
}

// Parse is Resolve for a model that is given as "provider/model".
func (r *Router) Parse(text string) (domain.Model, error) {
	model, err := ParseModel(text)
	if err != nil {
		return domain.Model{}, err
	}
	return r.Resolve(model.Name, model.Provider, "")
}

// checkNames returns the provider that is named or implied, if there is one.
// A stage without Bedrock does not know of it.
func checkNames(model, provider string, withBedrock bool) (string, error) {
	all, either := "openai, anthropic, google", "openai, anthropic, or google"
	if withBedrock {
		all, either = all+", bedrock", all+", or bedrock"
	}
	isKnown := func(name string) bool {
		_, ok := vendorNamed(name)
		return ok && (withBedrock || name != domain.Bedrock)
	}
	if provider != "" && !isKnown(provider) {
		return "", domain.Invalidf("Unsupported provider: '%s'. Supported providers: %s.", clip(provider, maxNameBytes), all)
	}
	if model == "" {
		return provider, nil
	}
	if len(model) > maxNameBytes {
		return "", domain.Invalidf("model: a name is at most %d bytes", maxNameBytes)
	}
	if provider == "" {
		provider = impliedProvider(model)
	}
	if !isKnown(provider) {
		return "", domain.Invalidf("Cannot auto-detect provider for model '%s'. Please specify a 'provider' parameter (%s).", model, either)
	}
	if known, _ := vendorNamed(provider); !known.accepts(model) {
		return "", domain.Invalidf("model: %q is not a valid model name for %s", model, provider)
	}
	return provider, nil
}

func impliedProvider(model string) string {
	for _, known := range catalog {
		for _, prefix := range known.prefixes {
			if strings.HasPrefix(model, prefix) {
				return known.name
			}
		}
	}
	return ""
}

// accepts reports whether a name is harmless. Even one that travels in the
// body is kept free of URL syntax, because a gateway may move it into a path.
func (v vendor) accepts(name string) bool {
	if strings.Contains(name, "..") {
		return false
	}
	if v.nameInURL {
		return pathName.MatchString(name)
	}
	return name != "" && !strings.ContainsAny(name, ` ?#%\`) && !strings.ContainsFunc(name, isInvisible)
}

func isInvisible(char rune) bool { return unicode.Is(unicode.C, char) }

func orNoKey(model domain.Model) (domain.Model, error) {
	if model.IsZero() {
		return model, domain.Invalidf("No model provider is configured on this stage. Set OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY, or turn on Bedrock.")
	}
	return model, nil
}

func notConfigured(provider string) error {
	return domain.Invalidf("Provider '%s' is not configured on this stage: it has no API key.", provider)
}

// clip shortens text that is quoted in a message.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return domain.Clip(text, limit) + "..."
}
