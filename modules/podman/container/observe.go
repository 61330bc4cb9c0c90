package container

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"

	"gopack/internal/engine/podman"
	rollout "gopack/internal/rollout/container"
)

// observation is what Podman says of one task's container, and of the image and secrets that the task names.
type observation struct {
	// backup is the old container of a replacement that has not ended. Both may be nil.
	container, backup *podman.Container
	// image has no ID if it is missing.
	image   podman.Image
	secrets []*podman.Secret
}

// observe looks at the containers and images of all the tasks with one process. Their secrets, and the backups of a batch, take one more each.
func observe(client *podman.Client, tasks ...*task) ([]observation, error) {
	var names, imageNames, secretNames []string
	for _, t := range tasks {
		// A removal may give a name that no container can have, which Podman might refuse to look up.
		if podman.IsValidName(t.Name) {
			names = append(names, t.Name)
			if len(tasks) == 1 {
				names = append(names, rollout.BackupName(t.Name))
			}
		}
		if name := t.localImage(); name != "" && !slices.Contains(imageNames, name) {
			imageNames = append(imageNames, name)
		}
		if t.wanted != nil {
			secretNames = append(secretNames, secretNamesOf(t.wanted)...)
		}
	}
	var (
		secrets                []*podman.Secret
		backups                []*podman.Container
		secretsErr, backupsErr error
		group                  sync.WaitGroup
	)
	group.Go(func() { secrets, secretsErr = podman.InspectMany[podman.Secret](client, "secret", secretNames...) })
	if len(tasks) > 1 {
		group.Go(func() { backups, backupsErr = inspectBackups(client) })
	}
	containers, images, err := inspectTogether(client, append(names, imageNames...))
	group.Wait()
	if err = cmp.Or(err, secretsErr, backupsErr); err != nil {
		return nil, err
	}

	seen, byName := make([]observation, len(tasks)), map[string]*podman.Container{}
	for _, container := range slices.Concat(containers, backups) {
		byName[container.Name] = container
	}
	// Podman prints what it finds in the order asked. But the name of a missing container may have found an image too.
	inOrder := len(images) == len(imageNames)
	for i, t := range tasks {
		seen[i] = observation{container: byName[t.Name], backup: byName[rollout.BackupName(t.Name)], secrets: secrets}
		if seen[i].container == nil {
			seen[i].container = pick(containers, t.Name)
		}
		inOrder = inOrder && seen[i].container != nil
	}
	for i, t := range tasks {
		name := t.localImage()
		if name == "" {
			continue
		}
		at := slices.Index(imageNames, name)
		if !inOrder {
			at = slices.IndexFunc(images, func(image *podman.Image) bool { return slices.Contains(image.RepoTags, name) })
		}
		if at >= 0 {
			seen[i].image = *images[at]
		} else if seen[i].image, err = inspectImage(client, name); err != nil {
			return nil, err
		}
	}
	return seen, nil
}

// inspectBackups lists the backups and does not ask for each. Podman reads all its containers for every name that is missing.
func inspectBackups(client *podman.Client) ([]*podman.Container, error) {
	names, err := client.ContainerNames("name=" + rollout.BackupName("") + "$")
	if err != nil {
		return nil, err
	}
	return podman.InspectMany[podman.Container](client, "container", names...)
}

// inspectTogether looks up names of any kind, and keeps the containers and images.
func inspectTogether(client *podman.Client, names []string) (containers []*podman.Container, images []*podman.Image, err error) {
	type anyKind struct {
		podman.Document
		HostConfig, RootFS json.RawMessage
	}
	found, err := podman.InspectMany[anyKind](client, "", names...)
	for _, item := range found {
		if item.HostConfig != nil {
			container, err := podman.Decode[podman.Container](item.Raw)
			if err != nil {
				return nil, nil, err
			}
			containers = append(containers, container)
		} else if item.RootFS != nil {
			image, err := podman.Decode[podman.Image](item.Raw)
			if err != nil {
				return nil, nil, err
			}
			images = append(images, image)
		}
	}
	return containers, images, err
}

func pick(containers []*podman.Container, name string) *podman.Container {
	for _, container := range containers {
		if podman.IsCalled(name, container.Name, container.ID) {
			return container
		}
	}
	return nil
}
