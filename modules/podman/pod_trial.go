package podman

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"
)

// trialName is the name of the empty pod on which new settings are tried. A pod cannot be renamed, so it cannot be kept aside.
func trialName(name string) string { return name + ".gopack-trial" }

// tryNewSettings makes a trial pod and, if the task starts the pod, starts it: addresses and ports fail only then.
// The old pod keeps running, since a stop would cost its members their memory, and those with `rm` their files.
func (t *podTask) tryNewSettings(d podDecision, oldInfra gjson.Result) (failure error) {
	if err := t.checkUntried(d.pod); err != nil {
		return err
	}
	defer func() { failure = errors.Join(failure, t.removeTrial()) }()
	flags := podFlags.without("infra_name", "infra_conmon_pidfile", "pod_id_file", "publish", "network", "ip", "ip6").words(t.Args)
	flags = slices.Concat(flags, t.trialPorts(oldInfra), t.trialNetworks(oldInfra))
	if _, err := t.podman.change(append([]string{"pod", "create", "--name", trialName(t.name)}, flags...)...); err != nil {
		return err
	}
	if t.wanted.Last("infra") == "false" || !slices.Contains(d.verbs, "start") {
		return nil
	}
	trial, err := inspectPod(t.podman, trialName(t.name))
	if err != nil {
		return err
	}
	infra, err := t.inspectContainers(trial)
	if err == nil {
		err = checkRootlessPorts(infra, gjson.Result{})
	}
	if err == nil {
		_, err = t.podman.change("pod", "start", trialName(t.name))
	}
	return err
}

// trialPorts is the task's `publish`, with a port of Podman's choice for each that the old pod holds, and so has proved.
func (t *podTask) trialPorts(oldInfra gjson.Result) (flags []string) {
	held := map[string][]string{}
	if isUp(oldInfra) {
		held = hostPorts(oldInfra)
	}
	// A port that the task gives twice is left in the second time, to fail.
	taken := map[string]bool{}
	for _, written := range t.wanted.Values["publish"] {
		mappings, anyHeld := []string{}, false
		for _, mapping := range meaningOf("publish", written) {
			fields := strings.Split(mapping, ":")
			if len(fields) < 3 {
				break
			}
			address, outside, inside := strings.Join(fields[:len(fields)-2], ":"), fields[len(fields)-2], fields[len(fields)-1]
			_, protocol, _ := strings.Cut(inside, "/")
			if port := outside + "/" + protocol; held[port] != nil && !taken[address+" "+port] {
				taken[address+" "+port], anyHeld, outside = true, true, ""
			}
			if strings.Contains(address, ":") {
				address = "[" + address + "]"
			}
			mappings = append(mappings, strings.TrimLeft(address+":"+outside+":"+inside, ":"))
		}
		if !anyHeld {
			mappings = []string{written}
		}
		flags = append(flags, eachWithFlag("--publish", mappings...)...)
	}
	return flags
}

// trialNetworks is the task's networks, less the fixed addresses that the old pod holds on them.
func (t *podTask) trialNetworks(oldInfra gjson.Result) (flags []string) {
	holds := func(network, text string) bool {
		if network == "" || network == "bridge" || network == "default" {
			network = "podman"
		}
		place := oldInfra.Get("NetworkSettings.Networks").Map()[network]
		address, err := netip.ParseAddr(text)
		held := place.Get("[IPAddress,GlobalIPv6Address,SecondaryIPAddresses.#.Addr,SecondaryIPv6Addresses.#.Addr].@flatten")
		return err == nil && slices.Contains(textsOfArray(held), address.String())
	}
	var first string
	for _, written := range t.wanted.Values["network"] {
		network, list, hasOptions := strings.Cut(written, ":")
		if first = cmp.Or(first, network); hasOptions {
			options := slices.DeleteFunc(strings.Split(list, ","), func(option string) bool {
				key, text, _ := strings.Cut(option, "=")
				return (key == "ip" || key == "ip6") && holds(network, text)
			})
			written = strings.TrimSuffix(network+":"+strings.Join(options, ","), ":")
		}
		flags = append(flags, "--network", written)
	}
	for _, flag := range []string{"ip", "ip6"} {
		// Podman refuses these with several networks, which the trial has to show.
		if text := t.wanted.Last(flag); text != "" && (len(t.wanted.Meaning("network")) > 1 || !holds(first, text)) {
			flags = append(flags, "--"+flag, text)
		}
	}
	return flags
}

// checkUntried checks the settings that a trial pod cannot share with the real one.
func (t *podTask) checkUntried(old gjson.Result) error {
	if name := t.Args.String("infra_name"); name != "" {
		if err := checkWorkloadName("container", name); err != nil {
			return err
		}
		if holder, err := inspectContainer(t.podman, name); err != nil {
			return err
		} else if holder.Exists() && holder.Get("Pod").Str != old.Get("Id").Str {
			return fmt.Errorf("infra_name: another container is named %s", name)
		}
	}
	for _, option := range []string{"pod_id_file", "infra_conmon_pidfile"} {
		if path := t.Args.String(option); path != "" {
			if err := unix.Access(filepath.Dir(path), unix.W_OK); err != nil {
				return fmt.Errorf("%s: cannot write in %s: %w", option, filepath.Dir(path), err)
			}
		}
	}
	if content, err := os.ReadFile(t.Args.String("pod_id_file")); err == nil && strings.TrimSpace(string(content)) != old.Get("Id").Str {
		return fmt.Errorf("pod_id_file: %s exists and is not this pod's", t.Args.String("pod_id_file"))
	}
	return nil
}

func (t *podTask) removeTrial() error {
	_, err := t.podman.change("pod", "rm", "--force", "--ignore", "--time", "0", trialName(t.name))
	return err
}
