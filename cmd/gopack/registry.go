package main

import (
	"gopack/internal/module"
	"gopack/modules/access"
	"gopack/modules/accounts"
	"gopack/modules/archives"
	"gopack/modules/command"
	"gopack/modules/configfiles"
	"gopack/modules/docker"
	"gopack/modules/docker/compose"
	dockerexec "gopack/modules/docker/exec"
	dockerimage "gopack/modules/docker/image"
	dockerinfo "gopack/modules/docker/info"
	dockerlogin "gopack/modules/docker/login"
	dockerprune "gopack/modules/docker/prune"
	"gopack/modules/facts"
	"gopack/modules/files"
	"gopack/modules/git"
	"gopack/modules/lxd"
	"gopack/modules/packages"
	"gopack/modules/packages/debian"
	"gopack/modules/packages/rpm"
	"gopack/modules/podman/archive"
	"gopack/modules/podman/container"
	"gopack/modules/podman/generate"
	"gopack/modules/podman/image"
	"gopack/modules/podman/info"
	"gopack/modules/podman/kube"
	"gopack/modules/podman/login"
	"gopack/modules/podman/network"
	"gopack/modules/podman/pod"
	"gopack/modules/podman/prune"
	"gopack/modules/podman/secret"
	"gopack/modules/podman/stack"
	"gopack/modules/podman/tools"
	"gopack/modules/podman/volume"
	"gopack/modules/system"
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
	network.Module,
	volume.Module,
	secret.Module,
	image.Module,
	login.Login,
	login.Logout,
	container.Exec,
	generate.Systemd,
	info.Container,
	info.Pod,
	info.Network,
	info.Volume,
	info.Secret,
	info.Image,

	// LXD and Incus
	// Podman: whole stacks
	stack.Module,
	stack.Info,
	stack.Build,
	kube.Play,

	// Podman: archives and upkeep
	archive.Save,
	archive.Load,
	archive.Export,
	archive.Import,
	prune.Module,
	tools.Tag,
	tools.Copy,
	tools.RunLabel,
	tools.Search,
	tools.LoginInfo,
	tools.SystemInfo,
	tools.Connection,
	tools.ConnectionInfo,

	// LXD
	lxd.Remote,
	lxd.Trust,
	lxd.Container,
	lxd.Profile,
	lxd.Project,
	lxd.Server,
	lxd.Network,
	lxd.StoragePool,
	lxd.StorageVolume,
	lxd.Image,
	lxd.Snapshot,
	lxd.Info,
	lxd.StoragePoolInfo,
	lxd.StorageVolumeInfo,

	// Docker
	docker.Container,
	docker.ContainerInfo,
	docker.Network,
	docker.Volume,
	dockerimage.Module,
	dockerimage.Pull,
	dockerimage.Build,
	dockerimage.Tag,
	dockerimage.Info,
	dockerlogin.Module,
	compose.Module,
	dockerexec.Module,
	dockerprune.Module,
	dockerinfo.Network,
	dockerinfo.Volume,
	dockerinfo.Host,

	// Packages
	debian.Apt,
	debian.Repository,
	debian.Deb822,
	debian.Key,
	debian.Selections,
	debian.Debconf,
	rpm.Dnf,
	rpm.Dnf5,
	rpm.YumRepository,
	rpm.Key,
	rpm.Ostree,
	rpm.Zypper,
	rpm.ZypperRepository,
	packages.Facts,
	packages.Pacman,
	packages.Apk,
	packages.Snap,
	packages.Pip,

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

	// Archives, repositories and configuration files
	archives.Unarchive,
	archives.Archive,
	git.Git,
	configfiles.Assemble,
	configfiles.INIFile,

	// System settings
	system.Sysctl,
	system.Timezone,
	system.LocaleGen,
	system.Cron,
	system.Iptables,
	system.Mount,
	system.Hostname,
	system.Modprobe,
	system.Alternatives,
	system.PAMLimits,
	system.SELinux,
	system.SEBoolean,

	// Access
	access.AuthorizedKey,
	access.Sudoers,
	access.KnownHosts,
	access.ACL,
	access.Capabilities,

	// Builtins: facts and the web
	facts.Setup,
	accounts.User,
	accounts.Group,
	accounts.Getent,
	web.GetURL,
	web.URI,
}
