package main

import (
	"gopack/internal/module"
	"gopack/modules/accounts"
	"gopack/modules/command"
	"gopack/modules/docker"
	"gopack/modules/facts"
	"gopack/modules/files"
	"gopack/modules/lxd"
	"gopack/modules/podman"
	"gopack/modules/podman/container"
	"gopack/modules/podman/generate"
	"gopack/modules/podman/pod"
	"gopack/modules/systemd"
	"gopack/modules/web"
)

// registry lists every module, a line each.
var registry = module.Registry{
	// systemd
	systemd.Systemd,
	systemd.Unit,
	systemd.Service,
	systemd.ServiceFacts,

	// Podman: containers and pods
	container.Module,
	container.Batch,
	pod.Module,

	// Podman: what they use
	podman.Network,
	podman.Volume,
	podman.Secret,
	podman.Image,
	podman.Login,
	podman.Logout,
	container.Exec,
	generate.Systemd,
	podman.ContainerInfo,
	podman.PodInfo,
	podman.NetworkInfo,
	podman.VolumeInfo,
	podman.SecretInfo,
	podman.ImageInfo,

	// LXD
	lxd.Remote,
	lxd.Trust,
	lxd.Container,
	lxd.Profile,
	lxd.Project,

	// Docker
	docker.Container,
	docker.ContainerInfo,
	docker.Network,
	docker.Volume,

	// Builtins: commands and accounts
	command.Ping,
	command.Command,
	command.AsyncStatus,
	command.WaitFor,

	// Builtins: files
	files.Stat,
	files.File,
	files.Copy,
	files.Slurp,
	files.Tempfile,
	files.Find,
	files.LineInFile,
	files.BlockInFile,
	files.Replace,

	// Builtins: facts and the web
	facts.Setup,
	accounts.User,
	accounts.Group,
	accounts.Getent,
	web.GetURL,
	web.URI,
}
