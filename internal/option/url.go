package option

import (
	"net/url"
	"slices"
	"strings"

	"gopack/internal/value"
)

// mayBeURL reports the names that options have in all modules if they say where to fetch something. Such a row needs no SecretsIn.
func mayBeURL(name string) bool {
	return strings.HasSuffix(name, "url") || slices.Contains([]string{"src", "deb", "key", "repo", "uris", "gpgkey", "signed_by", "name"}, name)
}

// PasswordsInURL is the SecretsIn of an option that may hold a URL. It returns the password as it is written.
// It also finds one that holds a character such as # or /, which makes the URL invalid.
func PasswordsInURL(given any) []string {
	_, rest, _ := strings.Cut(value.Str(given), "://")
	if !strings.Contains(rest, "@") {
		return nil
	}
	authority := rest
	// In a valid URL, an @ after the host belongs to the path or the query.
	if parsed, err := url.Parse("x://" + rest); err == nil && !strings.Contains(parsed.Fragment, "@") {
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	at := strings.LastIndexByte(authority, '@')
	if _, password, found := strings.Cut(authority[:max(at, 0)], ":"); found {
		return []string{password}
	}
	return nil
}
