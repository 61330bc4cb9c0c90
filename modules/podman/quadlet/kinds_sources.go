package quadlet

import (
	"strings"

	"gopack/internal/option"
	"gopack/internal/python/shellwords"
)

// FileTable is Table without `quadlet_state`, for a module that only writes the file and does not read these options itself.
func FileTable() (table option.Table) {
	for _, row := range Table {
		if row.Forwarded = true; row.Name != "quadlet_state" {
			table = append(table, row)
		}
	}
	return table
}

// loginRow names the private file that holds the task's login, since --creds would show it to every user.
func loginRow(key string, authFile []byte, peerLine func(*renderer) string) optionRow {
	return optionRow{option: "password", key: key, flag: "--authfile", write: func(r *renderer, row optionRow) {
		if authFile != nil {
			r.writeOurs(row, r.dir+"/"+r.filename+authFileSuffix)
		}
		if authFile != nil && peerLine != nil {
			r.peers = append(r.peers, peerLine(r))
		}
	}}
}

// Kube returns the kind of a .kube file. authFile is the content of a login file, or nil.
func Kube(authFile []byte) Kind {
	rows := []optionRow{
		{option: "configmap", key: "ConfigMap", form: formFields},
		{option: "log_driver", key: "LogDriver"},
		{option: "network", key: "Network"},
		{option: "kube_file", key: "Yaml", write: writeName},
		{option: "userns", key: "UserNS"},
		debugRow(),
		loginRow("", authFile, nil),
		{option: "log_opt", write: func(r *renderer, row optionRow) {
			for _, name := range []string{"path", "max_size", "tag"} {
				if settings := r.args.Sub(row.option); settings.Has(name) {
					r.writeOurs(row, strings.ReplaceAll(name, "_", "-")+"="+settings.String(name))
				}
			}
		}},
		{option: "annotation", freeText: true, peerLine: peerOmits},
	}
	for _, row := range flagRows("authfile build cert_dir context_dir log_level quiet seccomp_profile_root tls_verify") {
		row.peerLine, row.zeroCounts = peerOmits, true
		rows = append(rows, row)
	}
	return Kind{name: "kube", authFile: authFile, rows: rows}
}

// Build returns the kind of a .build file. authFile is the content of a login file, or nil.
func Build(authFile []byte) Kind {
	return Kind{name: "build", authFile: authFile, rows: []optionRow{
		{option: "annotation", key: "Annotation", form: formWords, freeText: true},
		{option: "arch", key: "Arch"},
		{option: "authfile", key: "AuthFile"},
		{option: "build_args", key: "BuildArg", flag: "--build-arg", form: formWords, freeText: true},
		{option: "dns", key: "DNS"},
		{option: "dns_opt", key: "DNSOption", flag: "--dns-option"},
		{option: "dns_search", key: "DNSSearch"},
		{option: "env", key: "Environment", form: formWords, freeText: true},
		{option: "file", key: "File", write: writeIfSet},
		{option: "force_rm", key: "ForceRM"},
		{option: "group_add", key: "GroupAdd"},
		{option: "ignore_file", key: "IgnoreFile", flag: "--ignorefile"},
		{option: "name", key: "ImageTag", write: writeName},
		{option: "labels", key: "Label", flag: "--label", form: formWords, freeText: true},
		{option: "network", key: "Network"},
		loginRow("AuthFile", authFile, func(r *renderer) string {
			return "PodmanArgs=--creds " + shellwords.Quote(r.args.String("username")+":"+r.args.String("password"))
		}),
		{option: "cmd_args", write: func(r *renderer, row optionRow) {
			// Each item may hold several words, as in `--layers --jobs 2`.
			for _, item := range r.args.Strings(row.option) {
				if strings.ContainsAny(item, "\n\r") {
					r.podmanArgs(row, item)
				} else {
					r.both("PodmanArgs=" + item)
				}
			}
		}},
		{option: "ca_cert_dir", flag: "--cert-dir"},
		{option: "cache", write: func(r *renderer, row optionRow) {
			if r.args.Value(row.option) == false {
				r.both("PodmanArgs=--no-cache")
			}
		}},
		{option: "pull", key: "Pull"},
		{option: "retry", key: "Retry"},
		{option: "retry_delay", key: "RetryDelay"},
		{option: "secret", key: "Secret", form: formWords},
		{option: "set_working_directory", key: "SetWorkingDirectory", write: writeIfSet},
		{option: "target", key: "Target"},
		{option: "validate_certs", key: "TLSVerify", flag: "--tls-verify"},
		{option: "variant", key: "Variant"},
		{option: "volume", key: "Volume"},
	}}
}

// writeIfSet is writeName for an option that may be unset.
func writeIfSet(r *renderer, row optionRow) {
	if r.args.String(row.option) != "" {
		writeName(r, row)
	}
}
