package docker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/moby/moby/client"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/tidwall/gjson"
)

func (d *daemon) inspectImage(name string, options ...client.ImageInspectOption) (gjson.Result, error) {
	var raw bytes.Buffer
	err := d.within(0, func(ctx context.Context) error {
		_, err := d.api.ImageInspect(ctx, name, append(options, client.ImageInspectWithRawResponse(&raw))...)
		return err
	})
	if err != nil && !errdefs.IsNotFound(err) {
		return gjson.Result{}, fmt.Errorf("cannot inspect the image %s: %w", name, err)
	}
	return gjson.ParseBytes(raw.Bytes()), nil
}

// inspectImageFor describes one platform of an image, if the image has it. In the containerd image store
// an image may have several, and a plain inspect describes the host's.
func (d *daemon) inspectImageFor(name, platform string) (gjson.Result, error) {
	whole, err := d.inspectImage(name)
	wanted := parsePlatform(platform)
	if err != nil || !whole.Get("Descriptor").Exists() || suits(whole, wanted) || !d.speaks("1.49") {
		return whole, err
	}
	part, err := d.inspectImage(name, client.ImageInspectWithPlatform(wanted))
	// A platform that the index lists, but that was never pulled, has no architecture.
	if err != nil || part.Get("Architecture").Str == "" {
		return whole, err
	}
	// A container names its image by the ID of the whole.
	fields := object{}
	for key, item := range part.Map() {
		fields[key] = verbatim(item)
	}
	fields["Id"] = idOf(whole)
	return asJSON(fields), nil
}

// fullImageName spells out the registry and tag that a name leaves to Docker's defaults.
func fullImageName(name string) string {
	if named, err := reference.ParseDockerRef(name); err == nil && !isImageID(name) {
		return named.String()
	}
	return name
}

func isImageID(name string) bool {
	digits := strings.TrimPrefix(name, "sha256:")
	return len(digits) == 64 && strings.Trim(digits, "0123456789abcdef") == ""
}

// pull fetches an image with the user's credentials. It may take any time, so long as the daemon keeps reporting.
func (d *daemon) pull(name string, platform *ocispec.Platform) error {
	named, err := reference.ParseDockerRef(name)
	if err != nil {
		return err
	}
	var options client.ImagePullOptions
	if options.RegistryAuth, err = registryAuth(d.call, reference.Domain(named)); err != nil {
		return err
	}
	if platform != nil {
		options.Platforms = []ocispec.Platform{*platform}
	}
	// Unpacking a large layer is silent.
	patience := 5 * d.settings.Timeout
	ctx, cancel := context.WithCancelCause(d.call.Context)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the daemon reported nothing for %s", patience)) })
	defer watchdog.Stop()
	progress, err := d.api.ImagePull(ctx, named.String(), options)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	for message, err := range progress.JSONMessages(ctx) {
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if message.Error != nil {
			return errors.New(message.Error.Message)
		}
		watchdog.Reset(patience)
	}
	return nil
}

// parsePlatform reads `linux/arm64/v8`, `linux/arm64` or `arm64`. No text is no platform.
func parsePlatform(text string) *ocispec.Platform {
	if text == "" {
		return nil
	}
	parts := strings.Split(strings.ToLower(text), "/")
	if len(parts) == 1 && parts[0] != "linux" {
		parts = []string{"linux", parts[0]}
	}
	parts = append(parts, "", "")
	kernelNames := map[string]string{"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64", "i386": "386"}
	return &ocispec.Platform{OS: parts[0], Architecture: cmp.Or(kernelNames[parts[1]], parts[1]), Variant: parts[2]}
}

// platformOf returns a container's platform, which only a daemon with the containerd image store tells.
func platformOf(container gjson.Result) string {
	platform := container.Get("ImageManifestDescriptor.platform")
	return strings.TrimRight(platform.Get("os").Str+"/"+platform.Get("architecture").Str+"/"+platform.Get("variant").Str, "/")
}

// suits reports whether an image is built for the platform, as far as both say.
func suits(image gjson.Result, platform *ocispec.Platform) bool {
	return agree(&ocispec.Platform{OS: image.Get("Os").Str, Architecture: image.Get("Architecture").Str, Variant: image.Get("Variant").Str}, platform)
}

// agree reports whether two platforms are the same in the parts that both give. The second may be nil.
func agree(have, want *ocispec.Platform) bool {
	same := func(a, b string) bool { return a == "" || b == "" || a == b }
	return want == nil || same(have.OS, want.OS) && same(have.Architecture, want.Architecture) && same(have.Variant, want.Variant)
}
