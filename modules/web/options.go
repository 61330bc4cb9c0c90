// Package web holds the get_url and uri modules.
package web

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"gopack/internal/host/httpclient"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/value"
)

// withClientOptions adds the options that both modules have. They differ in the alias of url_username.
func withClientOptions(usernameAlias string, own option.Table) option.Table {
	return fileoption.WithOptions(slices.Concat(own, option.Table{
		{Name: "headers", Type: option.Dict, SecretsIn: credentialsInHeaders, Doc: "Request headers."},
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

// clientOptions holds the options that both modules have.
type clientOptions struct {
	fileoption.Options
	URL, HTTPAgent, URLUsername, URLPassword, ClientCert, ClientKey      string
	Headers                                                              *value.Dict
	UnredirectedHeaders                                                  []string
	Timeout                                                              time.Duration
	Force, ForceBasicAuth, UseNetrc, UseProxy, ValidateCerts, Decompress bool
}

func (o *clientOptions) Validate() error {
	if o.Timeout <= 0 {
		return fmt.Errorf("timeout must be at least 1 second, not %d", o.Timeout/time.Second)
	}
	return nil
}

func (o *clientOptions) config(redirects string) httpclient.Config {
	return httpclient.Config{
		Timeout: o.Timeout, Redirects: redirects, UnredirectedHeaders: o.UnredirectedHeaders,
		Username: o.URLUsername, Password: o.URLPassword, ForceBasicAuth: o.ForceBasicAuth, IgnoreNetrc: !o.UseNetrc,
		ClientCert: o.ClientCert, ClientKey: o.ClientKey, SkipVerify: !o.ValidateCerts, IgnoreProxy: !o.UseProxy, KeepCompressed: !o.Decompress,
	}
}

// newRequest returns a request with the task's headers.
func (o *clientOptions) newRequest(method, address string) (httpclient.Request, error) {
	r, err := httpclient.NewRequest(method, address)
	if errors.Is(err, httpclient.ErrFTP) {
		return r, module.NotServed("%v", err)
	} else if err != nil {
		return r, err
	}
	r.Header.Set("User-Agent", o.HTTPAgent)
	if o.Force {
		r.Header.Set("Cache-Control", "no-cache")
	}
	for name, text := range o.Headers.All() {
		r.Header.Set(name, value.Str(text))
	}
	return r, nil
}

// onlyIfNewer makes the request ask for the content only if that is newer than the file.
func onlyIfNewer(r httpclient.Request, file string) {
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && r.Header.Get("If-Modified-Since") == "" {
		r.Header.Set("If-Modified-Since", info.ModTime().UTC().Format(http.TimeFormat))
	}
}

func credentialsInHeaders(given any) (secrets []string) {
	headers, _ := given.(*value.Dict)
	for name, text := range headers.All() {
		if strings.HasSuffix(strings.ToLower(name), "authorization") {
			secrets = append(secrets, value.Str(text))
		}
	}
	return secrets
}
