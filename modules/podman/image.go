package podman

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
	"gopack/internal/value"
)

// Image is podman_image.
var Image = &module.Module{
	Name: "podman_image", Peers: []string{"containers.podman.podman_image"}, Group: "podman",
	Summary: "Pull, build, push or remove a Podman image",
	Description: []string{
		"Pulls an image that is missing, or builds it if the task gives a `path` or a Containerfile. " +
			"It is built again when the Containerfile changes; for other changes use `force`.",
		"A forced pull or build reports a change only if the name then stands for another image. Check mode cannot know that, and reports one.",
	},
	Options: slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The image's name, with or without a tag or digest. With `state: absent` it may be an ID."},
		{Name: "tag", Default: "latest", Doc: "The tag or digest, if `name` has none."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present", "build", "quadlet"},
			Doc: "Whether the image exists. `build` never pulls it. `quadlet` writes an `.image` file instead."},
		{Name: "pull", Type: option.Bool, Default: true, Doc: "With `false`, a missing image fails the task."},
		{Name: "pull_extra_args", Doc: "More arguments for `podman pull`, split as a shell would."},
		{Name: "arch", Doc: "The architecture to pull or build for. An image for another counts as missing."},
		{Name: "platform", Doc: "The platform to pull or build for, as `OS/ARCH[/VARIANT]`. An image for another system or architecture counts as missing."},
		{Name: "force", Type: option.Bool, Default: false,
			Doc: "Pull or build although the image exists. With `state: absent`, also remove the containers that use it."},
		{Name: "path", Doc: "The build context: a folder on the host, or a URL."},
		{Name: "build", Aliases: []string{"build_args", "buildargs"}, Type: option.Dict, Default: value.NewDict(),
			Doc: "How to build.", Options: imageBuildOptions, Rules: []option.Rule{option.Exclusive("file", "container_file")}},
		{Name: "push", Type: option.Bool, Default: false, Doc: "Push the image. That always counts as a change."},
		{Name: "push_args", Type: option.Dict, Default: value.NewDict(), Doc: "Where and how to push.", Options: imagePushOptions},
		{Name: "username", Doc: "The user for the registry."},
		{Name: "password", Secret: true, Doc: "The password or token for the registry."},
		{Name: "auth_file", Aliases: []string{"authfile"}, Type: option.Path, Doc: "A file of logins, as `podman_login` writes."},
		{Name: "ca_cert_dir", Type: option.Path, Doc: "A folder with certificates for the registry."},
		{Name: "validate_certs", Aliases: []string{"tlsverify", "tls_verify"}, Type: option.Bool,
			Doc: "Demand HTTPS and a valid certificate. Unset, `registries.conf` decides."},
		executableOption,
	}, quadletOptions),
	Rules: []option.Rule{option.Together("username", "password"), option.Exclusive("auth_file", "username"), option.Exclusive("arch", "platform")},
	Examples: `- name: Pull an image
  gopack.core.podman_image:
    name: registry.example.com/web
    tag: "1.4"

- name: Build an image and push it
  gopack.core.podman_image:
    name: registry.example.com/web:1.5
    path: /srv/web
    push: true
`,
	Returns: slices.Concat([]module.Return{
		{Name: "image", Type: option.Raw, Doc: "What `podman image inspect` says, as a list of one; `{state: Deleted}` after a removal; else empty."},
		{Name: "actions", Type: option.List, Doc: "What was done: `Pulled image NAME`, `Built image NAME from PATH`, `Pushed image NAME`, `Removed image NAME`."},
	}, resourceReturns[1:4], quadletReturns),
	Plan: planResource("image", planImage),
}

// imageReference joins name and tag. A tag or digest in the name wins.
func imageReference(args option.Args) string {
	name, tag := args.String("name"), cmp.Or(args.String("tag"), "latest")
	switch {
	case strings.ContainsAny(name[strings.LastIndex(name, "/")+1:], ":@"):
		return name
	case strings.HasPrefix(tag, "sha256:"):
		return name + "@" + tag
	}
	return name + ":" + tag
}

func planImage(t *resourceTask) (*module.Plan, error) {
	t.Result["image"] = map[string]any{}
	state := t.Args.String("state")
	if state == "quadlet" {
		for _, name := range []string{"path", "push"} {
			if t.Args.Has(name) && !isZeroValue(t.Args.Value(name)) {
				t.Warn("An .image file only pulls, so `%s` has no effect with `state: quadlet`.", name)
			}
		}
		return planQuadlet(t.Call, t.Args, imageQuadlet())
	}
	if err := checkQuadletState(t.Args); err != nil {
		return nil, err
	}
	reference := imageReference(t.Args)
	old, err := findImage(t, reference)
	if err != nil {
		return nil, err
	}
	formerID := old.Get("Id").Str
	if !fitsPlatform(t.Args, old) {
		old = gjson.Result{}
	}
	if state == "absent" {
		return planImageRemoval(t, reference, old)
	}
	reportImage(t, old)
	fetch, err := imageFetch(t, reference, old)
	if err != nil {
		return nil, err
	}
	var push *imageStep
	if t.Args.Bool("push") {
		if push, err = imagePush(t, reference); err != nil {
			return nil, err
		}
	}
	if fetch == nil && push == nil {
		return &module.Plan{}, nil
	}
	plan := &module.Plan{Changed: true}
	if fetch != nil {
		plan.Diffs = imageDiff(reference, old, "a new image")
	}
	for _, step := range []*imageStep{fetch, push} {
		if step != nil {
			t.podman.record(step.args...)
			t.note("%s", step.action)
		}
	}
	plan.Apply = func() error {
		t.Result["actions"] = []string{}
		if fetch != nil {
			fresh, err := runFetch(t, *fetch, reference)
			if err != nil {
				return err
			}
			reportImage(t, fresh)
			// A name with a transport is stored under another, and cannot be looked up.
			plan.Diffs, plan.Changed = nil, !fresh.Exists() || fresh.Get("Id").Str != formerID
			if plan.Changed {
				plan.Diffs, t.Result["changed"] = imageDiff(reference, old, fresh.Get("Id").Str), true
				t.note("%s", fetch.action)
			}
		}
		if push == nil {
			return nil
		}
		plan.Changed = true
		t.note("%s", push.action)
		return push.run(t)
	}
	return plan, nil
}

// findImage inspects the image, whatever its platform.
func findImage(t *resourceTask, reference string) (gjson.Result, error) {
	found, err := t.podman.inspect("image", strings.TrimPrefix(reference, "docker://"))
	if err != nil && strings.Contains(err.Error(), "unsupported transport") {
		return gjson.Result{}, nil
	}
	if err != nil && t.Args.String("state") == "absent" && isBadReference(err) {
		return gjson.Result{}, nil
	}
	return found, err
}

// fitsPlatform reports whether an image is for the task's `arch` or `platform`. Podman does not show an image's variant.
func fitsPlatform(args option.Args, image gjson.Result) bool {
	system, rest, _ := strings.Cut(args.String("platform"), "/")
	arch, _, _ := strings.Cut(cmp.Or(rest, args.String("arch")), "/")
	arch = cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "armhf": "arm"}[arch], arch)
	return (arch == "" || image.Get("Architecture").Str == arch) && (system == "" || image.Get("Os").Str == system)
}

// runFetch pulls or builds the image, and returns what its name then stands for.
func runFetch(t *resourceTask, fetch imageStep, reference string) (gjson.Result, error) {
	if err := fetch.run(t); err != nil {
		return gjson.Result{}, err
	}
	fresh, err := t.podman.inspect("image", reference)
	if err != nil || !fresh.Exists() || fitsPlatform(t.Args, fresh) {
		return fresh, err
	}
	if fetch.verb == "build" && !slices.Contains(fetch.args, "--no-cache") {
		// Podman 4.3 takes cached layers that were built for another platform.
		fetch.args = slices.Concat([]string{"build", "--no-cache"}, fetch.args[1:])
		return runFetch(t, fetch, reference)
	}
	t.Warn("The task asks for %s, but the image %s is for %s/%s.", cmp.Or(t.Args.String("platform"), t.Args.String("arch")),
		reference, fresh.Get("Os").Str, fresh.Get("Architecture").Str)
	return fresh, nil
}

// isBadReference reports whether Podman failed because no image can have the name that it was asked about.
func isBadReference(err error) bool {
	return slices.ContainsFunc([]string{"invalid reference format", "repository name must", "parsing reference", "invalid checksum digest", "unsupported digest algorithm"},
		func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

func reportImage(t *resourceTask, found gjson.Result) {
	if found.Exists() {
		t.Result["image"] = []json.RawMessage{facts(found)}
	}
}

func imageDiff(reference string, old gjson.Result, after any) []module.Diff {
	return replace.Differences{{Option: "id", Before: old.Get("Id").Value(), After: after}}.Diffs("image " + reference)
}

// imageFetch returns the pull or the build that the image needs, or nil.
func imageFetch(t *resourceTask, reference string, old gjson.Result) (*imageStep, error) {
	build := t.Args.Sub("build")
	if t.Args.String("state") == "build" || t.Args.String("path") != "" || build.Has("file") || build.Has("container_file") {
		return imageBuild(t, reference, old)
	}
	switch {
	case old.Exists() && (!t.Args.Bool("force") || !t.Args.Bool("pull")):
		return nil, nil
	case !t.Args.Bool("pull"):
		return nil, fmt.Errorf("image %s is not on this host, and `pull` is false", reference)
	}
	extra, err := extraImageArguments("pull_extra_args", t.Args)
	return &imageStep{
		verb: "pull", action: "Pulled image " + reference, images: []string{reference},
		args: slices.Concat([]string{"pull", reference}, imageFlags(t.Args, "arch", "platform"), registryFlags(t.Args), extra),
	}, err
}

func planImageRemoval(t *resourceTask, reference string, old gjson.Result) (*module.Plan, error) {
	// Anything shorter is too likely a name, such as cafe, that happens to begin some other image's ID.
	const shortestID = 6
	action := "Removed image " + reference
	if id := strings.TrimPrefix(t.name, "sha256:"); !old.Exists() && len(id) >= shortestID && strings.Trim(id, "0123456789abcdef") == "" {
		var err error
		if old, err = findImage(t, id); err != nil || !strings.HasPrefix(old.Get("Id").Str, id) || !fitsPlatform(t.Args, old) {
			return &module.Plan{}, err
		}
		reference, action = id, "Removed image with ID "+id
	}
	if !old.Exists() {
		return &module.Plan{}, nil
	}
	t.note("%s", action)
	t.Result["image"] = map[string]string{"state": "Deleted"}
	return t.steps(imageDiff(reference, old, nil), func() error { return nil }, append([]string{"rmi", reference}, imageFlags(t.Args, "force")...)), nil
}

func imageQuadlet() quadletKind {
	return quadletKind{name: "image", rows: []quadletRow{
		{option: "arch", key: "Arch"},
		{option: "auth_file", key: "AuthFile", flag: "--authfile", write: func(q *quadletText, row quadletRow) {
			q.writeOurs(row, q.args.Value(row.option))
			q.writePeers(row, q.args.Raw().Get("authfile"))
		}},
		{option: "ca_cert_dir", key: "CertDir", flag: "--cert-dir"},
		{option: "password", key: "AuthFile", flag: "--authfile", write: writeQuadletLogin},
		{option: "platform", peerLine: peerOmits},
		{option: "tag", key: "Image", write: func(q *quadletText, row quadletRow) {
			reference := q.args.String("name")
			q.writePeers(row, reference)
			if q.args.String("tag") != "latest" {
				reference = imageReference(q.args)
			}
			if !isBareWord(reference) {
				q.err = fmt.Errorf("%q is not an image's name", reference)
			}
			q.writeOurs(row, reference)
		}},
		{option: "validate_certs", key: "TLSVerify"},
		{option: "pull_extra_args", freeText: true, write: func(q *quadletText, row quadletRow) {
			if extra, err := extraImageArguments(row.option, q.args); err != nil {
				q.err = err
			} else if len(extra) > 0 {
				q.podmanArgs(row, extra...)
			}
		}},
	}}
}

// writeQuadletLogin keeps the password in a private file: Quadlet's Creds= would put it in the service's argv.
func writeQuadletLogin(q *quadletText, row quadletRow) {
	if username, password := q.args.String("username"), q.args.String("password"); username != "" {
		q.companion = authFileContent(username, password, cmp.Or(registryOf(q.args.String("name")), "docker.io"))
		q.writeOurs(row, q.dir+"/"+q.filename+quadletCompanionSuffix)
		q.peers = append(q.peers, "Creds="+username+":"+password)
	}
}
