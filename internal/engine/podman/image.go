package podman

import "strings"

// Image is what `podman image inspect` says.
type Image struct {
	Document
	ID, Digest            string
	Os, Architecture      string
	RepoTags, RepoDigests []string
	Labels                map[string]string
	Config                ImageConfig
}

// ImageConfig is what a container inherits from its image.
type ImageConfig struct {
	User, WorkingDir, StopSignal string
	Env, Cmd, Entrypoint         []string
	Labels                       map[string]string
	ExposedPorts, Volumes        map[string]struct{}
}

// RegistryOf returns the host that an image's name begins with, or "" for a short name.
func RegistryOf(image string) string {
	host, _, found := strings.Cut(strings.TrimPrefix(image, "docker://"), "/")
	if !found || (!strings.ContainsAny(host, ".:") && host != "localhost") {
		return ""
	}
	return host
}
