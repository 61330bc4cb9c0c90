---
argument_specs:
  main:
    short_description: Make gopack the host's Python interpreter
    description:
      - Installs the gopack binary on each Linux host and makes it the host's C(ansible_python_interpreter) for the
        rest of the run. The host needs only a POSIX shell.
      - The play must have C(gather_facts) off and the C(linear) strategy.
      - The playbook of the same name does this for all hosts, as in C(ansible-playbook gopack.core.bootstrap site.yml).
    author: The gopack.core maintainers
    options:
      gopack_prefix:
        description:
          - Where root installs. No other user may be able to change it or a folder above it.
          - Where it cannot be used, the binary goes to C(~/.gopack).
        type: str
        default: /opt/gopack
      gopack_become:
        description: Whether a login that is not root tries to become root.
        type: bool
        default: true
