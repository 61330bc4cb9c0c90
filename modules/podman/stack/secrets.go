package stack

import (
	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/modules/podman/common"
	"gopack/modules/podman/kube"
)

// secrets returns the logins and build arguments in the set's Quadlets, and the secrets in its Kubernetes files.
func (s *source) secrets() (secrets []string) {
	for _, f := range s.files {
		if systemd.IsQuadlet(f.name) {
			_, found := common.MaskQuadlet(string(f.content))
			secrets = append(secrets, found...)
		} else if manifest, err := kube.Parse(f.name, f.content); err == nil {
			secrets = append(secrets, manifest.Secrets()...)
		}
	}
	return secrets
}

// withoutSecrets masks the diffs of Quadlet files. Those of the other files never show their content.
func withoutSecrets(change *converge.Change) *converge.Change {
	for i := range change.Diffs {
		common.MaskQuadletDiff(&change.Diffs[i])
	}
	return change
}
