package docker

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"

	"gopack/internal/option"
	"gopack/internal/value"
)

// containerOptions holds containerControls, and those of containerFields that code reads outside that table.
type containerOptions struct {
	sharedOptions
	Name, State, Platform, PullCheckModeBehavior           string
	Image, DefaultHostIP                                   *string
	Pull                                                   any
	Comparisons                                            *value.Dict
	ImageComparison, ImageLabelMismatch, ImageNameMismatch string
	Recreate, Restart, ForceKill, KeepVolumes              bool
	Cleanup, OutputLogs, NetworksCLICompatible             bool
	SettleTime, HealthyWaitTimeout, RemovalWaitTimeout     time.Duration
	KillSignal, CommandHandling, ContainerDefaultBehavior  string
	Paused, Detach                                         *bool

	Interactive                         bool
	Env, Labels                         *value.Dict
	EnvFile, RestartPolicy              string
	RestartRetries                      int
	StopTimeout                         *int
	NetworkMode, MacAddress, MemorySwap *string
	PublishedPorts                      []string
	Networks                            []networkOption

	// Validate fills in these. image is empty if the task has none.
	image, pullPolicy string
	comparisons       map[string]string
}

func (o *containerOptions) Validate() (err error) {
	o.Name = strings.TrimPrefix(o.Name, "/")
	if o.ContainerDefaultBehavior == "compatibility" && o.Paused == nil {
		o.Paused = new(false)
	}
	if o.SettleTime < 0 && o.State != "absent" {
		return errors.New("settle_time must not be negative")
	}
	if o.pullPolicy, err = readPull(o.Pull); err != nil {
		return err
	}
	if o.comparisons, err = readComparisons(o.Comparisons); err != nil || o.Image == nil || o.State == "absent" {
		return err
	}
	o.image = *o.Image
	if _, err := reference.ParseAnyReference(o.image); err != nil {
		return fmt.Errorf("%q cannot name an image: %w", o.image, err)
	}
	return nil
}

func (o *containerOptions) wantsRunning() bool { return o.State == "started" || o.State == "healthy" }

// attached reports that the task waits for the container to end.
func (o *containerOptions) attached() bool { return o.Detach != nil && !*o.Detach }

func readPull(given any) (string, error) {
	if policy := value.Str(given); slices.Contains([]string{"never", "missing", "always"}, policy) {
		return policy, nil
	}
	if always, isBool := option.Convert(option.Bool, given); !isBool {
		return "", fmt.Errorf("value of pull must be one of: never, missing, always, true, false, got: %s", value.Str(given))
	} else if always == true {
		return "always", nil
	}
	return "missing", nil
}

// The values of `comparisons`.
const (
	strictly  = "strict"
	ignoring  = "ignore"
	allowMore = "allow_more_present"
)

// readComparisons returns the comparisons that the task chose, under each option's own name.
func readComparisons(given *value.Dict) (map[string]string, error) {
	fields := append([]field{{Option: text("image", "")}, {Option: text("platform", "")}}, containerFields...)
	chosen := map[string]string{}
	if mode, found := given.Lookup("*"); found {
		if mode != strictly && mode != ignoring {
			return nil, fmt.Errorf("comparisons: * takes %s or %s, not %s", strictly, ignoring, value.Repr(mode))
		}
		for _, f := range fields {
			chosen[f.Name] = mode.(string)
		}
	}
	for key, mode := range given.All() {
		i := slices.IndexFunc(fields, func(f field) bool { return option.Table{f.Option}.Find(key) != nil })
		switch {
		case key == "*":
		case i < 0:
			return nil, fmt.Errorf("comparisons: %s is not an option that describes the container", key)
		case mode != strictly && mode != ignoring && mode != allowMore:
			return nil, fmt.Errorf("comparisons: %s takes %s, %s or %s, not %s", key, strictly, ignoring, allowMore, value.Repr(mode))
		case mode == allowMore && fields[i].entries == nil && !fields[i].is(ordered) && key != "env_file":
			return nil, fmt.Errorf("comparisons: %s is one value, so %s means nothing for it", key, allowMore)
		default:
			chosen[fields[i].Name] = mode.(string)
		}
	}
	if mode, found := chosen["env_file"]; found && given.Get("env") == nil {
		chosen["env"] = mode
	}
	return chosen, nil
}
