package debian

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/modules/packages/manager"
	"gopack/modules/packages/openpgp"
)

// The servers that know a PPA's key. Tests put their own here.
var launchpad, ubuntuKeyserver = "https://api.launchpad.net", "hkps://keyserver.ubuntu.com"

// ppa is a personal package archive on Launchpad.
type ppa struct{ owner, name, codename string }

func newPPA(h *host.Host, text, codename string) (*ppa, error) {
	parts := regexp.MustCompile(`^ppa:([\w.+-]+)(?:/([\w.+-]+))?/?$`).FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("%s is not of the form ppa:OWNER/NAME", text)
	}
	release, _ := os.ReadFile(h.Path("/etc/os-release"))
	// A system that is derived from Ubuntu has a codename of its own as well.
	for _, key := range []string{"UBUNTU_CODENAME", "VERSION_CODENAME"} {
		if found := regexp.MustCompile(`(?m)^` + key + `=["']?([\w-]+)`).FindSubmatch(release); found != nil {
			codename = cmp.Or(codename, string(found[1]))
		}
	}
	if codename == "" {
		return nil, errors.New("/etc/os-release does not name this host's release: set codename")
	}
	return &ppa{parts[1], cmp.Or(parts[2], "ppa"), codename}, manager.OneLine("codename", codename)
}

func (p *ppa) line() string {
	return fmt.Sprintf("deb https://ppa.launchpadcontent.net/%s/%s/ubuntu %s main", p.owner, p.name, p.codename)
}

// planKey makes apt trust the key that Launchpad names.
func (p *ppa) planKey(h *host.Host, verify bool) (*converge.Change, error) {
	var archive struct {
		Fingerprint string `json:"signing_key_fingerprint"`
	}
	answer, err := manager.Read(h, fmt.Sprintf("%s/1.0/~%s/+archive/%s?ws.accept=application/json", launchpad, p.owner, p.name), verify)
	if err == nil {
		err = json.Unmarshal(answer, &archive)
	}
	if err != nil {
		return nil, fmt.Errorf("failed to fetch PPA information: %w", err)
	}
	id, valid := openpgp.ParseID(archive.Fingerprint)
	if !valid {
		return nil, fmt.Errorf("the PPA %s/%s has no signing key yet", p.owner, p.name)
	}
	rings, err := readKeyrings(h, "")
	if err != nil || rings.trusts(id, h.Now()) {
		return nil, err
	}
	keys, err := receiveKey(h, ubuntuKeyserver, id, verify)
	if err != nil {
		return nil, err
	}
	rings, err = rings.add(h.Path(trustedParts+"/"+strings.ReplaceAll(p.owner+"-"+p.name, "+", "-")+".gpg"), keys)
	if err != nil {
		return nil, err
	}
	return rings.plan(h)
}
