// Package web holds the get_url and uri modules, and the HTTP client that they share.
package web

import (
	"slices"

	"gopack/internal/module/fileoption"

	"gopack/internal/option"
)

// withClientOptions adds the options that both modules have. They differ in the alias of url_username.
func withClientOptions(usernameAlias string, own option.Table) option.Table {
	return fileoption.WithOptions(slices.Concat(own, option.Table{
		{Name: "headers", Type: option.Dict, Doc: "Request headers."},
		{Name: "unredirected_headers", Type: option.List, Elements: option.Str, Default: []string{}, Doc: "Headers to leave out once redirected."},
		{Name: "http_agent", Default: "ansible-httpget", Doc: "The `User-Agent` header."},
		{Name: "url_username", Aliases: []string{usernameAlias}, Doc: "The user for Basic or Digest authentication."},
		{Name: "url_password", Aliases: []string{"password"}, Secret: true, Doc: "That user's password."},
		{Name: "force_basic_auth", Type: option.Bool, Default: false, Doc: "Send the credentials at once, rather than after a 401."},
		{Name: "use_netrc", Type: option.Bool, Default: true, Doc: "With no other credentials, take them from `$NETRC` or `~/.netrc`."},
		{Name: "use_gssapi", Type: option.Bool, Default: false, Doc: "Kerberos authentication. If true, the task needs Python on the host."},
		{Name: "use_proxy", Type: option.Bool, Default: true, Doc: "Honour `http_proxy`, `https_proxy` and `no_proxy`."},
		{Name: "validate_certs", Type: option.Bool, Default: true, Doc: "Check the server's certificate."},
		{Name: "client_cert", Type: option.Path, Doc: "A PEM file with the client's certificate, and perhaps its key."},
		{Name: "client_key", Type: option.Path, Doc: "A PEM file with the key of `client_cert`."},
		{Name: "decompress", Type: option.Bool, Default: true, Doc: "Unpack a response whose `Content-Encoding` is gzip."},
	}))
}
