// Package kube holds podman_play, which runs the pods of Kubernetes YAML.
package kube

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/common"
	"gopack/modules/podman/quadlet"
)

// Play is podman_play.
var Play = &module.Module{
	Name: "podman_play", Peers: []string{"containers.podman.podman_play"}, Group: "podman",
	Summary: "Run the pods of Kubernetes YAML",
	Description: []string{
		"Runs `podman kube play`. A pod is replaced only if its YAML, a ConfigMap or Secret that it uses, one of its images or an option " +
			"differs from what it was made with. Comments, layout and the order of keys do not count.",
		"If a new pod does not start, stay up or become healthy, the former pods and secrets are made again. " +
			"Named volumes are never removed. What a container wrote anywhere else is lost with its pod.",
	},
	Options: append(option.Table{
		{Name: "state", Required: true, Choices: []string{"started", "created", "absent", "quadlet"},
			Doc: "`created` makes the pods and neither starts nor stops them. `absent` removes the pods and the secrets. `quadlet` writes a `.kube` file."},
		{Name: "kube_file", Type: option.Path, Doc: "The YAML file on the host."},
		{Name: "kube_file_content", Private: true, Doc: "The YAML itself."},
		{Name: "configmap", Type: option.List, Elements: option.Path, Doc: "Files on the host that hold more ConfigMaps."},
		{Name: "recreate", Type: option.Bool, Doc: "Replace the pods although nothing differs."},
		{Name: "settle_time", Type: option.Float, Default: 1, Doc: "How many seconds the new containers must stay up."},
		{Name: "healthy_wait_timeout", Type: option.Float, Default: 300,
			Doc: "How many seconds a container's probe may take to pass. With `0` there is no limit."},
		{Name: "annotation", Aliases: []string{"annotations"}, Type: option.Dict, Doc: "Annotations for the pods and their containers."},
		{Name: "network", Type: option.List, Elements: option.Str, Doc: "The networks to join, or a mode such as `host`."},
		{Name: "userns", Doc: "The user namespace of the pods, such as `keep-id`."},
		{Name: "log_driver", Doc: "The log driver of the containers."},
		{Name: "log_opt", Aliases: []string{"log_options"}, Type: option.Dict, Doc: "The settings of that driver.", Options: option.Table{
			{Name: "path", Doc: "The log file."},
			{Name: "max_size", Doc: "Its largest size, such as `10mb`."},
			{Name: "tag", Doc: "The tag of the containers' lines in the journal."},
		}},
		{Name: "seccomp_profile_root", Type: option.Path, Doc: "The folder of the seccomp profiles that the YAML names."},
		{Name: "build", Type: option.Bool,
			Doc: "Whether to build an image that has a folder of its name, with a Containerfile, in `context_dir`. Unset, it is built only if it is missing."},
		{Name: "context_dir", Type: option.Path, Doc: "The folder of those folders. Unset, it is the working directory."},
		{Name: "authfile", Type: option.Path, Doc: "The file that holds the logins to registries."},
		{Name: "username", Doc: "The user for the images' registries."},
		{Name: "password", Secret: true, Doc: "That user's password. It never stands on a command line."},
		{Name: "cert_dir", Type: option.Path, Doc: "The folder of certificates for the registries."},
		{Name: "tls_verify", Type: option.Bool, Doc: "Whether a registry must have a valid certificate."},
		{Name: "quiet", Type: option.Bool, Doc: "Leave the progress of pulls out of `stderr`."},
		{Name: "log_level", Choices: []string{"debug", "info", "warn", "error", "fatal", "panic"}, Doc: "How much Podman logs in `stderr`."},
		{Name: "debug", Type: option.Bool, Doc: "Also return `podman_version`. A Quadlet file gets `--log-level debug`."},
		common.ExecutableOption,
	}, quadlet.FileTable()...),
	Rules: []option.Rule{option.OneOf("kube_file", "kube_file_content"), option.NeedsIf("state", "quadlet", "quadlet_filename")},
	Examples: `- name: Run the shop, or keep the former pods if this release fails
  gopack.core.podman_play:
    kube_file_content: "{{ lookup('template', 'shop.yml.j2') }}"
    state: started
`,
	Returns: append([]module.Return{
		{Name: "actions", Type: option.List, Doc: "The `podman` commands that changed something, or would in check mode."},
		{Name: "stdout", Doc: "What the builds and `podman kube play` printed."},
		{Name: "stderr", Doc: "What they printed as errors."},
		common.VersionReturn,
	}, quadlet.Returns...),
	Logic: module.Converges(run),
}

type options struct {
	State, KubeFile, KubeFileContent, Executable      string
	Userns, LogDriver, SeccompProfileRoot, ContextDir string
	Authfile, Username, Password, CertDir, LogLevel   string
	Configmap, Network                                []string
	Annotation                                        *value.Dict
	LogOpt                                            struct{ Path, MaxSize, Tag string }
	Build, TLSVerify                                  *bool
	Recreate, Quiet, Debug                            bool
	SettleTime, HealthyWaitTimeout                    time.Duration
}

func (o *options) Validate() error {
	switch {
	case o.State == "quadlet" && o.KubeFile == "":
		return errors.New("a .kube file needs kube_file; to install the YAML with it, give both to podman_quadlet")
	case o.State != "quadlet" && strings.Contains(o.KubeFile, "://"):
		return module.NotServed("gopack does not read a kube_file from a URL; fetch it with get_url first")
	case o.SettleTime < 0 || o.HealthyWaitTimeout < 0:
		return errors.New("settle_time and healthy_wait_timeout must not be negative")
	}
	return nil
}

// podFlags returns the flags that shape the pods. The record holds them.
func (o *options) podFlags() (flags []string) {
	flags = common.EachWithFlag("--annotation", common.Pairs(common.Texts(o.Annotation))...)
	for _, setting := range []string{"path=" + o.LogOpt.Path, "max-size=" + o.LogOpt.MaxSize, "tag=" + o.LogOpt.Tag} {
		if !strings.HasSuffix(setting, "=") {
			flags = append(flags, "--log-opt", setting)
		}
	}
	for i, network := range o.Network {
		// Ansible has split `bridge:ip=A,mac=B` at its comma.
		if name, _, _ := strings.Cut(network, ":"); i > 0 && strings.Contains(name, "=") {
			flags[len(flags)-1] += "," + network
		} else {
			flags = append(flags, "--network", network)
		}
	}
	return slices.Concat(flags, common.TextFlag("--userns", o.Userns),
		common.TextFlag("--log-driver", o.LogDriver), common.TextFlag("--seccomp-profile-root", o.SeccompProfileRoot))
}

// inheritedAuthFile is how Podman reaches the first file that it inherits.
const inheritedAuthFile = "/proc/self/fd/3"

// registryFlags returns the flags that a pull, a build and a play share.
func (o *options) registryFlags() (flags []string) {
	authFile := o.Authfile
	if o.Username != "" {
		authFile = inheritedAuthFile
	}
	if o.TLSVerify != nil {
		flags = append(flags, "--tls-verify="+strconv.FormatBool(*o.TLSVerify))
	}
	if o.Quiet {
		flags = append(flags, "--quiet")
	}
	return slices.Concat(flags, common.TextFlag("--authfile", authFile), common.TextFlag("--cert-dir", o.CertDir), common.TextFlag("--log-level", o.LogLevel))
}

// task is one run of the module.
type task struct {
	*options
	call     *module.Call
	host     *host.Host
	client   *podman.Client
	manifest Manifest
	// built lists the images that have a build context.
	built []string
	// output gathers what the builds and the play printed.
	output host.Output
}

func run(call *module.Call, o *options) (err error) {
	t := &task{options: o, call: call, host: call.Host, client: podman.New(call.Host, o.Executable)}
	if o.State == "quadlet" {
		return t.writeQuadlet()
	}
	if err := cmp.Or(t.read(), common.ReportVersion(call.Result, t.client, o.Debug)); err != nil {
		return err
	}
	plan := t.plan
	if o.State == "absent" {
		plan = t.planRemoval
	}
	// One lock serves all plays, since two files can have a pod or a secret in common.
	outcome, err := call.Converge(converge.Resource{
		Kind: "the pods of", Name: "podman_play", Scope: common.Scope("kube"), Plan: plan, Undoers: []converge.AnyUndoer{t.undoer()},
	})
	secrets := t.manifest.Secrets()
	call.Result["actions"] = outcome.Commands
	call.Result["stdout"], call.Result["stderr"] = module.Redact(t.output.Stdout, secrets), module.Redact(t.output.Stderr, secrets)
	return module.RedactError(err, secrets)
}

func (t *task) source() string { return cmp.Or(t.KubeFile, "kube_file_content") }

// mostBytes limits the size of one YAML file.
const mostBytes = 16 << 20

func (t *task) read() (err error) {
	if t.KubeFile != "" {
		t.manifest, err = parseFile(t.host.Abs(t.KubeFile))
	} else {
		t.manifest, err = Parse(t.source(), []byte(t.KubeFileContent))
	}
	if err != nil {
		return err
	}
	if len(t.manifest) == len(t.manifest.ofKind("ConfigMap")) {
		return fmt.Errorf("%s has no Pod, Deployment, DaemonSet, Job, Secret or PersistentVolumeClaim", t.source())
	}
	for i := 0; i < len(t.Configmap) && t.State != "absent"; i++ {
		more, err := parseFile(t.host.Abs(t.Configmap[i]))
		if err != nil {
			return err
		}
		for _, o := range more {
			if o.Kind != "ConfigMap" {
				return fmt.Errorf("%s is given as a configmap, but holds a %s", t.Configmap[i], o.Kind)
			} else if t.manifest.find(o.Kind, o.name()) != nil {
				return fmt.Errorf("%s holds the ConfigMap %s, which is given already", t.Configmap[i], o.name())
			}
			t.manifest = append(t.manifest, o)
		}
	}
	return nil
}

func parseFile(path string) (Manifest, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the YAML: %w", err)
	}
	defer handle.Close()
	content, err := io.ReadAll(io.LimitReader(handle, mostBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the YAML: %w", err)
	} else if len(content) > mostBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, mostBytes>>20)
	}
	return Parse(path, content)
}

func (t *task) writeQuadlet() (err error) {
	var authFile []byte
	if t.Username != "" {
		// The YAML tells which registries the login is for.
		if t.manifest, err = parseFile(t.host.Abs(t.KubeFile)); err != nil {
			return err
		}
		if authFile, err = t.login(); err != nil {
			return err
		}
	}
	return quadlet.Converge(t.call, quadlet.Task{Kind: quadlet.Kube(authFile), Args: t.call.Args, Client: t.client})
}
