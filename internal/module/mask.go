package module

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/value"
)

// Masked stands in a result for a secret.
const Masked = "********"

// mask returns the result with each secret replaced in every text value. Keys stay: playbooks read them.
func mask(result Result, secrets []string) Result {
	var spellings []string
	for _, secret := range secrets {
		// Errors tend to quote or trim what they repeat.
		quoted := strconv.Quote(secret)
		spellings = append(spellings, secret, strings.TrimSpace(secret), quoted[1:len(quoted)-1])
	}
	spellings = slices.DeleteFunc(spellings, func(text string) bool { return strings.TrimSpace(text) == "" })
	if len(spellings) == 0 {
		return result
	}
	// Longest first, so that one secret inside another leaves nothing of the longer showing.
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })

	masked := Result{}
	for key, item := range result {
		if _, isText := item.(string); isText {
			masked[key] = maskValue(item, spellings)
			continue
		}
		// Through JSON, so that text inside any Go type is reached.
		encoded, err := json.Marshal(item)
		if err == nil {
			item, err = value.FromJSON(encoded)
		}
		if err != nil {
			return Failure(err)
		}
		masked[key] = maskValue(item, spellings)
	}
	return masked
}

func maskValue(v any, secrets []string) any {
	switch typed := v.(type) {
	case string:
		for _, secret := range secrets {
			typed = strings.ReplaceAll(typed, secret, Masked)
		}
		return typed
	case float64:
		return value.Float(typed)
	case []any:
		for i, item := range typed {
			typed[i] = maskValue(item, secrets)
		}
	case *value.Dict:
		for key, item := range typed.All() {
			typed.Set(key, maskValue(item, secrets))
		}
	}
	return v
}
