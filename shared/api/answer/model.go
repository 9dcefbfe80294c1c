package answer

import (
	"strings"

	"parley/shared/api"
	"parley/shared/domain"
)

// SparkAsModel is the spark that a request in OpenAI's shapes names as its model, or else its chat's. Both may be empty.
func SparkAsModel(call *api.Call, model, chatsSparkID string) (domain.SparkView, error) {
	spark, err := call.Spark()
	switch {
	case model == "" && chatsSparkID == "":
		return spark, domain.Invalidf("model is required: a spark's id or slug")
	// Admission drops a name that no spark could have, such as gpt-4.1, and would give the chat's spark.
	case model != "" && (!domain.IsSlug(strings.ToLower(model)) || domain.HasCode(err, domain.CodeNotFound)):
		return spark, domain.Errorf(domain.CodeNotFound, "The model '%s' is no spark: give a spark's id or slug", domain.Clip(model, domain.MaxNameLength))
	}
	return spark, err
}
