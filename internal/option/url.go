package option

import (
	"net/url"
	"strings"

	"gopack/internal/value"
)

// PasswordsInURL is the SecretsIn of an option that may hold a URL. It returns the password as it is written.
// It also finds one that holds a character such as # or /, which makes the URL invalid.
func PasswordsInURL(given any) []string {
	scheme, rest, _ := strings.Cut(value.Str(given), "://")
	authority := rest
	// In a valid URL, an @ after the host belongs to the path or the query.
	if parsed, err := url.Parse("x://" + rest); err == nil && !strings.Contains(parsed.Fragment, "@") {
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	at := strings.LastIndexByte(authority, '@')
	if _, password, found := strings.Cut(authority[:max(at, 0)], ":"); found && scheme != "" {
		return []string{password}
	}
	return nil
}
