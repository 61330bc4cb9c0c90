---
version: "2"
linters:
  default: standard
  enable: [depguard, forbidigo]
  settings:
    # Imports run one way. docs/architecture.md has the picture.
    depguard:
      rules:
        base:
          files: ["**/internal/host/**", "**/internal/python/**", "**/internal/value/**", "!$test"]
          list-mode: lax
          allow: [gopack/internal/host, gopack/internal/python, gopack/internal/value]
          deny: [{pkg: gopack/, desc: "host, python and value are the lowest layer"}]
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          allow: [gopack/internal/engine, gopack/internal/host, gopack/internal/python, gopack/internal/value]
          deny: [{pkg: gopack/, desc: an engine's client knows nothing of Ansible or of the runner}]
        converge:
          files: ["**/internal/converge/**", "**/internal/option/**", "!$test"]
          list-mode: lax
          allow: [gopack/internal/host, gopack/internal/python, gopack/internal/value]
          deny: [{pkg: gopack/, desc: the runner and the option tables use only the lowest layer}]
        rollout:
          files: ["**/internal/rollout/**", "!$test"]
          list-mode: lax
          allow: [gopack/internal/rollout, gopack/internal/engine, gopack/internal/converge, gopack/internal/host,
                  gopack/internal/python, gopack/internal/value]
          deny: [{pkg: gopack/, desc: a rollout knows nothing of modules or options}]
        internal:
          files: ["**/internal/**"]
          deny:
            - {pkg: gopack/modules, desc: internal packages are below the modules}
            - {pkg: gopack/connection, desc: internal packages are below the connections}
            - {pkg: gopack/collection, desc: internal packages are below the collection}
        modules:
          files: ["**/modules/**", "!$test"]
          deny:
            - {pkg: gopack/connection, desc: a module does not know how its request arrived}
            - {pkg: gopack/collection, desc: a module does not know how its request arrived}
            - {pkg: gopack/internal/entry$, desc: a module does not know how its request arrived}
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(os\.(Getenv|LookupEnv|Environ|Getwd|UserHomeDir|TempDir)|time\.(Now|Sleep|Since)|filepath\.Abs)$
          msg: ask the task's host.Host
        - pattern: ^(os\.(Setenv|Unsetenv|Clearenv|Chdir)|(syscall|unix)\.Umask)$
          msg: a task does not change its process
        - pattern: ^(exec\.(Command|CommandContext|Cmd|LookPath)|host\.Local)$
          msg: programs run through the task's host.Host
  exclusions:
    presets: [std-error-handling]
    rules:
      # These make the Host, or run before there is a task.
      - linters: [forbidigo]
        path: ^(internal/host/((host|clock|process)\.go|safefile/|hosttest/)|internal/entry/|internal/python/hostpython/|connection/resident/|cmd/)
      - linters: [forbidigo]
        path: ^tests/|_test\.go$
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
