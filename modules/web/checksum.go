package web

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"

	"gopack/internal/module"
	"gopack/internal/python/hashes"
)

// checksum is the digest that a download must have.
type checksum struct {
	newHash func() hash.Hash
	digest  string
}

// wantedChecksum reads the `checksum` option for the file at urlPath. It returns nil if the task has none.
func (g *getter) wantedChecksum(urlPath string) (*checksum, error) {
	if g.Checksum == "" {
		return nil, nil
	}
	algorithm, digest, found := strings.Cut(g.Checksum, ":")
	if !found {
		return nil, errors.New("checksum must be ALGORITHM:DIGEST or ALGORITHM:URL, as in sha256:9f86d0…")
	}
	newHash := hashes.Named(algorithm)
	if newHash == nil {
		return nil, module.NotServed("gopack has no checksum algorithm named %s", algorithm)
	}
	if strings.Contains(digest, ":/") {
		address := digest
		list, err := g.fetchText(address)
		if err != nil {
			return nil, fmt.Errorf("cannot fetch the checksums at %s: %w", address, err)
		}
		if digest = findDigest(list, path.Base(urlPath)); digest == "" {
			return nil, fmt.Errorf("%s has no checksum for the file '%s'", address, path.Base(urlPath))
		}
	}
	digest = strings.ToLower(regexp.MustCompile(`\W+`).ReplaceAllString(digest, ""))
	if decoded, err := hex.DecodeString(digest); err != nil || len(decoded) != newHash().Size() {
		return nil, fmt.Errorf("the checksum format is invalid: %s takes %d hexadecimal digits", algorithm, 2*newHash().Size())
	}
	return &checksum{newHash, digest}, nil
}

func (g *getter) fetchText(address string) (string, error) {
	const largest = 32 << 20
	r, err := g.newRequest(http.MethodGet, address)
	if err != nil {
		return "", err
	}
	response, err := g.client.Do(r)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if !succeeded(response) {
		g.call.Result["status_code"], g.call.Result["response"] = response.StatusCode, summary(response)
		return "", errors.New(summary(response))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, largest))
	return decodeMarked(data), err
}

// findDigest returns the file's digest from a list in GNU or BSD format. The list may also be just one digest.
func findDigest(list, file string) string {
	if words := strings.Fields(list); len(words) == 1 {
		return words[0]
	}
	entry := regexp.MustCompile(`^(?:\w+ ?\((.+)\) ?= (\w+)|(\w+)\s+\*?(.+))$`)
	for _, line := range strings.FieldsFunc(list, func(r rune) bool { return r == '\n' || r == '\r' }) {
		match := entry.FindStringSubmatch(strings.TrimSpace(line))
		if match != nil && strings.TrimLeft(path.Clean(cmp.Or(match[1], match[4])), "/") == file {
			return cmp.Or(match[2], match[3])
		}
	}
	return ""
}
