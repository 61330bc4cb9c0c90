package image

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/docker/common"
)

// sharedBuildTable holds the options that both builders take.
var sharedBuildTable = option.Table{
	{Name: "path", Type: option.Path, Required: true, Doc: "The build's context, a folder on the host."},
	{Name: "dockerfile", Doc: "The Dockerfile, from `path`. Unset, it is `Dockerfile`."},
	{Name: "args", Type: option.Dict, Private: true, Doc: "Values for the `ARG` instructions. They are masked in the build's output."},
	{Name: "target", Doc: "The stage to build."},
	{Name: "labels", Type: option.Dict, Doc: "Labels for the image."},
	{Name: "pull", Type: option.Bool, Default: false, Doc: "Look for newer base images."},
	{Name: "nocache", Type: option.Bool, Default: false, Doc: "Use no layer of an earlier build."},
	{Name: "cache_from", Type: option.List, Elements: option.Str, Doc: "Images whose layers may be used again."},
	{Name: "network", Doc: "The network of each `RUN`."},
	{Name: "etc_hosts", Type: option.Dict, Doc: "More entries of `/etc/hosts` in each `RUN`: an address for each name."},
	{Name: "shm_size", Doc: "The size of `/dev/shm`, such as `128M`."},
}

type sharedBuild struct {
	Path, Dockerfile, Target, Network, ShmSize string
	Args, Labels, EtcHosts                     *value.Dict
	Pull, Nocache                              bool
	CacheFrom                                  []string
}

var classicBuildTable = slices.Concat(sharedBuildTable, option.Table{
	{Name: "platform", Doc: "The platform to build for."},
	{Name: "rm", Type: option.Bool, Default: true, Doc: "Remove the build's containers."},
	{Name: "use_config_proxy", Type: option.Bool, Doc: "Pass on the proxies that the user's `config.json` sets."},
	{Name: "http_timeout", Type: option.Int, Doc: "How many seconds the build may stay silent. Unset, it is an hour, or `GOPACK_IDLE_TIMEOUT`."},
	{Name: "container_limits", Type: option.Dict, Doc: "Limits for each `RUN`.", Options: option.Table{
		{Name: "memory", Doc: "The most memory, such as `512M`."},
		{Name: "memswap", Doc: "The most memory and swap together, or `unlimited`."},
		{Name: "cpushares", Type: option.Int, Doc: "The weight of its claim on the CPUs."},
		{Name: "cpusetcpus", Doc: "The CPUs that it may use, such as `0-3`."},
	}},
})

type classicBuild struct {
	sharedBuild
	Platform           string
	Rm, UseConfigProxy bool
	HTTPTimeout        time.Duration
	ContainerLimits    struct {
		Memory, Memswap, Cpusetcpus string
		Cpushares                   int
	}
}

// query returns the build's settings as the Engine API takes them.
func (b *classicBuild) query(tag string, args map[string]string) (url.Values, error) {
	query := url.Values{"extrahosts": common.Pairs(common.Texts(b.EtcHosts), ":")}
	for key, text := range map[string]string{
		"t": tag, "target": b.Target, "networkmode": b.Network, "platform": b.Platform,
		"nocache": strconv.FormatBool(b.Nocache), "pull": strconv.FormatBool(b.Pull), "rm": strconv.FormatBool(b.Rm), "forcerm": strconv.FormatBool(b.Rm),
		"buildargs": common.JSON(args), "labels": common.JSON(common.Texts(b.Labels)), "cachefrom": common.JSON(append([]string{}, b.CacheFrom...)),
		"cpusetcpus": b.ContainerLimits.Cpusetcpus, "cpushares": strconv.Itoa(b.ContainerLimits.Cpushares),
	} {
		if text != "" {
			query.Set(key, text)
		}
	}
	for key, text := range map[string]string{"shmsize": b.ShmSize, "memory": b.ContainerLimits.Memory, "memswap": b.ContainerLimits.Memswap} {
		if key == "memswap" && (text == "unlimited" || text == "-1") {
			query.Set(key, "-1")
		} else if text != "" {
			count, err := common.Bytes("build."+key, text)
			if err != nil {
				return nil, err
			}
			query.Set(key, strconv.FormatInt(count, 10))
		}
	}
	return query, nil
}

func (t *task) planBuild(before docker.Image) (*converge.Change, error) {
	b, args := &t.Build, map[string]string{}
	if b.UseConfigProxy {
		args = t.daemon.ProxyVariables()
	}
	for key, item := range b.Args.All() {
		args[key] = value.Str(item)
	}
	query, err := b.query(t.name.String(), args)
	if err != nil {
		return nil, err
	}
	context, err := readContext(t.call.Host.Abs(b.Path), b.Dockerfile)
	if err != nil {
		return nil, err
	}
	query.Set("dockerfile", context.dockerfileName)
	return t.bring(fmt.Sprintf("Built image %s from %s", t.name, b.Path), before, func() error {
		reader, writer := io.Pipe()
		packed := make(chan error, 1)
		go func() {
			err := context.pack(writer)
			packed <- err
			_ = writer.CloseWithError(err)
		}()
		secrets := slices.Collect(maps.Values(args))
		t.call.HideInLogs(secrets...)
		log, err := t.daemon.Build(query, reader, cmp.Or(b.HTTPTimeout, t.call.Host.IdleLimit(host.ProgramIdle)))
		_ = reader.Close()
		t.call.Result["stdout"] = module.Redact(log, secrets)
		if packErr := <-packed; err != nil && packErr != nil && !errors.Is(packErr, io.ErrClosedPipe) {
			return fmt.Errorf("cannot read the build's context %s: %w", b.Path, packErr)
		} else if err != nil {
			return module.RedactError(buildFailure(t.name, context.dockerfile, err.Error(), log), secrets)
		}
		return nil
	}), nil
}

// buildFailure leads with the cause, and adds the end of the log.
func buildFailure(image name, dockerfile, cause, log string) error {
	const shownLines = 20
	lines := strings.Split(strings.TrimSpace(log), "\n")
	tail := strings.Join(lines[max(len(lines)-shownLines, 0):], "\n")
	return errors.New(strings.TrimSpace(fmt.Sprintf("Error building %s from %s: %s\n%s", image, dockerfile, cmp.Or(cause, "it failed"), tail)))
}
