package docker

import (
	"cmp"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// Platform is what an image is built for. A part that is empty is unknown, or not asked for.
type Platform struct{ OS, Architecture, Variant string }

// ParsePlatform reads `linux/arm64/v8`, `linux/arm64`, `arm64` or "".
func ParsePlatform(text string) Platform {
	parts := strings.Split(strings.ToLower(text), "/")
	if len(parts) == 1 && text != "" && parts[0] != "linux" {
		parts = []string{"linux", parts[0]}
	}
	parts = append(parts, "", "")
	kernelNames := map[string]string{"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64", "i386": "386"}
	return Platform{parts[0], cmp.Or(kernelNames[parts[1]], parts[1]), parts[2]}
}

func (p Platform) String() string {
	return strings.TrimRight(p.OS+"/"+p.Architecture+"/"+p.Variant, "/")
}

// Matches reports whether two platforms are the same in the parts that both have.
func (p Platform) Matches(other Platform) bool {
	same := func(a, b string) bool { return a == "" || b == "" || a == b }
	return same(p.OS, other.OS) && same(p.Architecture, other.Architecture) && same(p.Variant, other.Variant)
}

func (p Platform) oci() *ocispec.Platform {
	return &ocispec.Platform{OS: p.OS, Architecture: p.Architecture, Variant: p.Variant}
}
