package lxd

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/canonical/lxd/shared"
	"github.com/canonical/lxd/shared/api"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
)

// seedCertificate is a client that a preseed trusts.
type seedCertificate struct {
	Name        string   `yaml:"name" json:"name"`
	Description string   `yaml:"description" json:"description"`
	Type        string   `yaml:"type" json:"type"`
	Restricted  bool     `yaml:"restricted" json:"restricted"`
	Projects    []string `yaml:"projects" json:"projects"`
	Certificate string   `yaml:"certificate" json:"certificate"`
}

func (t *preseedTask) planCertificate(wanted seedCertificate) (*part, error) {
	text := wanted.Certificate
	if !lxd.IsPEM(text) { // The API's own form is the body of the PEM.
		text = "-----BEGIN CERTIFICATE-----\n" + strings.TrimSpace(text) + "\n-----END CERTIFICATE-----\n"
	}
	certificate, err := lxd.ReadCertificate(text)
	if err != nil {
		return nil, fmt.Errorf("the preseed's certificate %s: %w", wanted.Name, err)
	}
	store, fingerprint := t.client.Certificates(), lxd.Fingerprint(certificate)
	old, etag, err := lookUp(t.task, store, fingerprint)
	if err != nil {
		return nil, err
	}
	title, access := "certificate "+cmp.Or(wanted.Name, fingerprint), lxd.Access{Restricted: wanted.Restricted, Projects: wanted.Projects}
	wanted.Type = cmp.Or(wanted.Type, api.CertificateTypeClient)
	diff := converge.Diff{Before: map[string]any{}, After: map[string]any{"name": wanted.Name, "access": access}, BeforeHeader: title, AfterHeader: title}
	if old == nil {
		wanted.Certificate = base64.StdEncoding.EncodeToString(certificate.Raw)
		return &part{
			action: "create " + title, diff: diff,
			do:   func() error { return t.failure("trusting the "+title, store.Create(wanted)) },
			undo: func() error { return store.Delete(fingerprint) },
		}, nil
	}
	oldAccess := lxd.Access{Restricted: old.Restricted, Projects: old.Projects}
	wanted.Name, wanted.Certificate = cmp.Or(wanted.Name, old.Name), old.Certificate
	if sameAccess(access, oldAccess) && wanted.Name == old.Name {
		return nil, nil
	}
	diff.Before = map[string]any{"name": old.Name, "access": oldAccess}
	return &part{
		action: "update " + title, diff: diff,
		do:   func() error { return t.failure("updating the "+title, store.Update(fingerprint, wanted, etag)) },
		undo: func() error { return store.Update(fingerprint, old.Writable(), "") },
	}, nil
}

// seedCluster starts a cluster, or joins one if it has an address or a token.
type seedCluster struct {
	Enabled         bool       `yaml:"enabled" json:"enabled"`
	ServerName      string     `yaml:"server_name" json:"server_name"`
	ServerAddress   string     `yaml:"server_address" json:"server_address"`
	MemberConfig    []settings `yaml:"member_config" json:"member_config"`
	Address         string     `yaml:"cluster_address" json:"cluster_address"`
	Certificate     string     `yaml:"cluster_certificate" json:"cluster_certificate"`
	CertificatePath string     `yaml:"cluster_certificate_path" json:"-"`
	Token           string     `yaml:"cluster_token" json:"cluster_token"`
	Password        string     `yaml:"cluster_password" json:"cluster_password"`
}

func (t *preseedTask) planCluster() (*part, error) {
	if t.seed.Cluster == nil || !t.seed.Cluster.Enabled || t.client.Info.Environment.ServerClustered {
		return nil, nil
	}
	request := *t.seed.Cluster
	if request.CertificatePath != "" {
		certificate, err := lxd.ReadCertificate(t.Host.ExpandPath(request.CertificatePath))
		if err != nil {
			return nil, fmt.Errorf("cluster_certificate_path: %w", err)
		}
		request.Certificate = string(lxd.EncodeCertificate(certificate))
	}
	if request.Token != "" {
		if err := t.readJoinToken(&request); err != nil {
			return nil, err
		}
	}
	for _, address := range []*string{&request.Address, &request.ServerAddress} {
		if full, err := lxd.ParseAddress(*address); err == nil {
			*address = strings.TrimPrefix(full, "https://")
		}
	}
	action := "create cluster"
	if request.Address != "" {
		action = "join cluster"
	}
	return &part{
		action: action,
		diff:   converge.Diff{Before: map[string]any{"clustered": false}, After: map[string]any{"clustered": true, "server_name": request.ServerName}},
		do:     func() error { return t.failure(action, t.client.EnableCluster(request)) },
		undo:   func() error { return errors.New("a server cannot leave a cluster by itself") },
	}, nil
}

// readJoinToken fills in the member's name, and the first address at which the cluster has the token's certificate.
func (t *preseedTask) readJoinToken(request *seedCluster) error {
	request.Token = strings.TrimSpace(request.Token)
	token, err := shared.JoinTokenDecode(request.Token)
	if err != nil {
		return errors.New("cluster_token is not a join token: give the whole of what `cluster add` printed")
	}
	t.Hide(token.Secret)
	// LXD 5.0 reads the token from the password.
	request.ServerName, request.Password = cmp.Or(request.ServerName, token.ServerName), request.Token
	if t.client.Has("explicit_trust_token") {
		request.Password = ""
	}
	addresses := token.Addresses
	if request.Address != "" {
		addresses = []string{request.Address}
	}
	for i, listed := range addresses {
		if addresses[i], err = lxd.ParseAddress(listed); err != nil {
			return err
		}
	}
	address, certificate, err := lxd.FindCertificate(t.Host.Context, token.Fingerprint, addresses)
	if err != nil {
		return fmt.Errorf("cannot find the cluster of cluster_token: %w", err)
	}
	request.Address, request.Certificate = address, string(lxd.EncodeCertificate(certificate))
	return nil
}
