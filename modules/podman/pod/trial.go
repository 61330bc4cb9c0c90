package pod

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/modules/podman/common"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/workload"
)

// trialName names the empty pod on which new settings are tried. The old pod cannot be set aside, because a pod cannot be renamed.
func trialName(name string) string { return name + ".gopack-trial" }

// discardArgs removes a pod that holds nothing of value, without waiting for it.
func discardArgs(pod string) []string {
	return []string{"pod", "rm", "--force", "--ignore", "--time", "0", pod}
}

func (t *task) trialUndoer() converge.Undoer[string] {
	return converge.Undoer[string]{Kind: "podman-trial-pod", Undo: func(name string) (string, error) {
		trial, err := t.client.Pod(name)
		if trial != nil {
			_, err = t.change(discardArgs(name)...)
		}
		return "", err
	}}
}

// trialStep makes a trial pod and removes it again. If the real pod is to start, so does this one: addresses and ports fail only then.
// The old pod keeps running. A stop would cost its members their memory, and those with `rm` their files.
func (t *task) trialStep(old *podman.Pod, oldInfra *podman.Container, willStart bool) converge.Step {
	name := trialName(t.Name)
	flags := flagTable.Without("infra_name", "infra_conmon_pidfile", "pod_id_file", "publish", "network", "ip", "ip6").Words(t.call.Args)
	commands := [][]string{slices.Concat([]string{"pod", "create", "--name", name}, flags, t.trialPorts(oldInfra), t.trialNetworks(oldInfra))}
	if willStart && t.wanted.Last("infra") != "false" {
		commands = append(commands, []string{"pod", "start", name})
	}
	commands = append(commands, discardArgs(name))
	return converge.Step{Commands: t.lines(commands...), Undo: t.trialUndoer().Saving(name), Do: func() error {
		if err := t.try(old, commands); err != nil {
			return fmt.Errorf("the new settings of the pod %s do not work, so it was kept with its members: %w", t.Name, err)
		}
		return nil
	}}
}

func (t *task) try(old *podman.Pod, commands [][]string) error {
	if err := t.checkUntried(old); err != nil {
		return err
	}
	for _, args := range commands {
		if args[1] == "start" {
			if err := t.checkTrialPorts(); err != nil {
				return err
			}
		}
		if _, err := t.change(args...); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) checkTrialPorts() error {
	trial, err := t.client.Pod(trialName(t.Name))
	if err != nil {
		return err
	}
	infra, err := t.inspectInfra(trial)
	if err != nil {
		return err
	}
	return workload.CheckRootlessPorts(t.call.Host, infra, nil)
}

// trialPorts returns the task's `publish`. The ports that the old pod holds are known to work, so Podman chooses others for them.
func (t *task) trialPorts(oldInfra *podman.Container) (flags []string) {
	held := workload.HeldPorts(oldInfra)
	// If the task gives a port twice, the second stays as it is, so that the trial fails.
	replaced := map[string]bool{}
	for _, written := range t.wanted.Values["publish"] {
		mappings, anyHeld := []string{}, false
		for _, mapping := range grammar.MeaningOf("publish", written) {
			fields := strings.Split(mapping, ":")
			if len(fields) < 3 {
				break
			}
			address, outside, inside := strings.Join(fields[:len(fields)-2], ":"), fields[len(fields)-2], fields[len(fields)-1]
			_, protocol, _ := strings.Cut(inside, "/")
			if port := outside + "/" + protocol; held[port] != nil && !replaced[address+" "+port] {
				replaced[address+" "+port], anyHeld, outside = true, true, ""
			}
			if strings.Contains(address, ":") {
				address = "[" + address + "]"
			}
			mappings = append(mappings, strings.TrimLeft(address+":"+outside+":"+inside, ":"))
		}
		if !anyHeld {
			mappings = []string{written}
		}
		flags = append(flags, common.EachWithFlag("--publish", mappings...)...)
	}
	return flags
}

// trialNetworks returns the task's networks, without the fixed addresses that the old pod holds on them.
func (t *task) trialNetworks(oldInfra *podman.Container) (flags []string) {
	holds := func(network, text string) bool {
		if network == "" || network == "bridge" || network == "default" {
			network = "podman"
		}
		address, err := netip.ParseAddr(text)
		return err == nil && oldInfra != nil && slices.Contains(oldInfra.NetworkSettings.Networks[network].Addresses(), address.String())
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
		// Podman refuses these flags together with several networks, and the trial has to show that.
		if text := t.wanted.Last(flag); text != "" && (len(t.wanted.Meaning("network")) > 1 || !holds(first, text)) {
			flags = append(flags, "--"+flag, text)
		}
	}
	return flags
}

// checkUntried checks the settings that a trial pod cannot share with the real one.
func (t *task) checkUntried(old *podman.Pod) error {
	if t.InfraName != "" {
		if err := workload.CheckName("container", t.InfraName); err != nil {
			return err
		}
		if holder, err := t.client.Container(t.InfraName); err != nil {
			return err
		} else if holder != nil && holder.Pod != old.ID {
			return fmt.Errorf("infra_name: another container is named %s", t.InfraName)
		}
	}
	for _, file := range []struct{ option, path string }{{"pod_id_file", t.PodIDFile}, {"infra_conmon_pidfile", t.InfraConmonPidfile}} {
		if err := unix.Access(filepath.Dir(file.path), unix.W_OK); file.path != "" && err != nil {
			return fmt.Errorf("%s: cannot write in %s: %w", file.option, filepath.Dir(file.path), err)
		}
	}
	if content, err := os.ReadFile(t.PodIDFile); err == nil && strings.TrimSpace(string(content)) != old.ID {
		return fmt.Errorf("pod_id_file: %s exists and is not this pod's", t.PodIDFile)
	}
	return nil
}
