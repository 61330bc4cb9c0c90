package podman

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"gopack/internal/replace"
	"gopack/modules/podman/grammar"
)

// containerSurvey is what Podman says of one task's container and of what stands behind its names.
type containerSurvey struct {
	container, backup, image gjson.Result
	secrets                  []gjson.Result
}

// surveyContainers looks at the containers and images of all the tasks with one process, and at their secrets with a second.
func surveyContainers(podman *engine, tasks []*containerTask) ([]containerSurvey, error) {
	var names, images, secretNames []string
	for _, t := range tasks {
		// A removal may give a name that no container can have, which Podman might refuse to look up.
		if checkWorkloadName("container", t.name) == nil {
			names = append(names, t.name, replace.BackupName(t.name))
		}
		if image := t.localImage(); image != "" && !slices.Contains(images, image) {
			images = append(images, image)
		}
		if t.wanted != nil {
			secretNames = append(secretNames, secretNamesOf(t.wanted)...)
		}
	}
	var (
		secrets    []gjson.Result
		secretsErr error
		group      sync.WaitGroup
	)
	group.Go(func() { secrets, secretsErr = inspectMany(podman, []string{"secret", "inspect"}, secretNames) })
	found, err := inspectMany(podman, []string{"inspect"}, append(names, images...))
	group.Wait()
	if err != nil {
		return nil, err
	}
	if secretsErr != nil {
		return nil, secretsErr
	}

	surveys := make([]containerSurvey, len(tasks))
	foundImages := slices.DeleteFunc(slices.Clone(found), func(item gjson.Result) bool { return !item.Get("RootFS").Exists() })
	// Podman prints what it finds in the order asked, but a missing container's name may have found an image too.
	inOrder := len(foundImages) == len(images)
	for i, t := range tasks {
		surveys[i] = containerSurvey{container: pickContainer(found, t.name), backup: pickContainer(found, replace.BackupName(t.name)), secrets: secrets}
		inOrder = inOrder && surveys[i].container.Exists()
	}
	for i, t := range tasks {
		switch image := t.localImage(); {
		case image == "":
		case inOrder:
			surveys[i].image = foundImages[slices.Index(images, image)]
		default:
			if surveys[i].image, err = pickImage(podman, foundImages, image); err != nil {
				return nil, err
			}
		}
	}
	return surveys, nil
}

// inspectMany returns what exists of the named things.
func inspectMany(podman *engine, command, names []string) ([]gjson.Result, error) {
	if len(names) == 0 {
		return nil, nil
	}
	text, err := podman.query(slices.Concat(command, []string{"--"}, names)...)
	var failure *podmanError
	// A missing name such as `db` is tried as the start of an ID, where it may match many, and that ends the whole command.
	if errors.As(err, &failure) && strings.Contains(failure.Stderr, "more than one result") {
		var all []gjson.Result
		for i := 0; len(names) > 1 && i < len(names); i++ {
			found, err := inspectMany(podman, command, names[i:i+1])
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		return all, nil
	}
	if err != nil && !isNotFound(err) {
		return nil, err
	}
	if (err == nil || strings.TrimSpace(text) != "") && !gjson.Valid(text) {
		return nil, fmt.Errorf("`%s` did not print JSON, but: %.200q", podman.subcommand(command), text)
	}
	return gjson.Parse(text).Array(), nil
}

// shortIDLength is the least of an ID that may stand for a name. Podman takes less, so that `db` can be any container.
const shortIDLength = 12

func isCalled(item gjson.Result, name string) bool {
	return item.Get("Name").Str == name || len(name) >= shortIDLength && strings.HasPrefix(item.Get("Id").Str, name)
}

func pickContainer(found []gjson.Result, name string) gjson.Result {
	for _, item := range found {
		if isCalled(item, name) && item.Get("HostConfig").Exists() {
			return item
		}
	}
	return gjson.Result{}
}

func inspectContainer(podman *engine, name string) (gjson.Result, error) {
	found, err := inspectMany(podman, []string{"container", "inspect"}, []string{name})
	return pickContainer(found, name), err
}

func pickImage(podman *engine, found []gjson.Result, reference string) (gjson.Result, error) {
	for _, image := range found {
		if slices.Contains(textsOfArray(image.Get("RepoTags")), reference) {
			return image, nil
		}
	}
	return podman.inspect("image", reference)
}

// localImage is the task's image as the local store knows it, or "" if it is not looked up there.
func (t *containerTask) localImage() string {
	if t.wanted == nil || t.wanted.On("rootfs") {
		return ""
	}
	return localImageName(t.image)
}

// localImageName spells out the tag, which also keeps the name from being taken for a container's.
func localImageName(image string) string {
	transport, _, _ := strings.Cut(image, ":")
	if slices.Contains([]string{"dir", "oci", "oci-archive", "docker-archive", "docker-daemon", "containers-storage"}, transport) && strings.Contains(image, "/") {
		return ""
	}
	image = strings.TrimPrefix(image, "docker://")
	isID := len(image) >= shortIDLength && strings.Trim(image, "0123456789abcdef") == ""
	if isID || strings.ContainsAny(image[strings.LastIndexByte(image, '/')+1:], ":@") {
		return image
	}
	return image + ":latest"
}

func secretNamesOf(command *grammar.Command) (names []string) {
	for _, text := range command.Values["secret"] {
		names = append(names, grammar.ParseSecret(text).Source)
	}
	return names
}

// commandOf parses the command that made a container.
func commandOf(container gjson.Result) (*grammar.Command, error) {
	return storedCommand(container.Get("Config.CreateCommand"), false)
}

// storedCommand parses the CreateCommand of a container or a pod.
func storedCommand(createCommand gjson.Result, pod bool) (*grammar.Command, error) {
	return parseStored(textsOfArray(createCommand), pod)
}

func parseStored(argv []string, pod bool) (*grammar.Command, error) {
	stored, err := grammar.Parse(argv)
	if err == nil && stored.Pod != pod {
		return nil, grammar.ErrOtherCommand
	}
	return stored, err
}
