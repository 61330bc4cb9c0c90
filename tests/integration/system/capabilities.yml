---
module: community.general.capabilities
setup: cp /bin/true program; cp /bin/true plain; setcap cap_net_raw=ep program; ln -s program link
observe: getcap program plain
ignore: [diff, stdout]
excused: [check.state]
cases:
  # Python compares the text, and getcap prints `=` for `+`.
  - {args: {path: $W/plain, capability: cap_net_bind_service+ep}, does: changed, excused: [again.*]}
  - {args: {path: $W/plain, capability: CAP_BPF=ip}, does: changed}
  - {args: {path: $W/program, capability: cap_chown=ep}, does: changed}
  - {args: {path: $W/program, capability: cap_net_raw=ep}, does: ok}
  - {args: {path: $W/program, capability: cap_net_raw, state: absent}, setup: "setcap cap_kill,cap_net_raw=ep program", does: changed}
  - {args: {path: $W/program, capability: cap_chown=p}, does: failed, says: Unable to set capabilities}
  - {args: {path: $W/link, capability: cap_chown=p}, does: failed, says: Unable to get capabilities}
  - {args: {path: $W/plain, capability: cap_chown}, does: failed, says: "Couldn't find operator"}
