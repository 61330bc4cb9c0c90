---
# The cases use a chain of their own, or the table `raw`, so they cannot cut the lab off.
module: ansible.builtin.iptables
cleanup: for p in iptables ip6tables; do for t in filter nat; do $p -t $t -F SY; $p -t $t -X SY; done; $p -X SY2; done
setup: iptables -N SY; iptables -t nat -N SY; ip6tables -N SY; iptables -A SY -p udp -j DROP
observe: for p in iptables ip6tables; do $p -S | grep SY; done; iptables -t nat -S SY
cases:
  - {args: &web {chain: SY, protocol: tcp, destination_port: "80", jump: ACCEPT, comment: the web}, does: changed}
  - {args: {<<: *web, action: insert, rule_num: "1", wait: "2", source: "!10.0.0.0/8", syn: negate}, does: changed}
  - {args: {<<: *web, ip_version: both, ctstate: [NEW, ESTABLISHED], in_interface: "!lo"}, does: changed}
  - {args: {chain: SY, protocol: udp, jump: DROP}, does: ok}
  - {args: {chain: SY, protocol: udp, jump: DROP, state: absent}, does: changed}
  - {args: {chain: NONE, protocol: udp, jump: DROP, state: absent}, does: ok}
  - {args: {chain: SY2, chain_management: true}, does: changed}
  - {args: {chain: SY, flush: true}, does: changed, excused: [again.changed]}
  - {args: {chain: OUTPUT, policy: ACCEPT, numeric: true}, does: ok}
  - {args: {chain: SY, policy: DROP}, does: failed, says: "Can't detect current policy"}
  - {args: {<<: *web, destination_port: none}, does: failed, says: invalid port}
  - {args: {chain: SY, protocol: tcp, destination_ports: ["80", "8000:8080"], match: [state], ctstate: [NEW],
            tcp_flags: {flags: [SYN, ACK], flags_set: [SYN]}, jump: ACCEPT}, does: changed, long: true}
  - {args: {chain: SY, protocol: icmp, icmp_type: echo-request, reject_with: icmp-host-unreachable}, does: changed, long: true}
  - {args: {chain: SY, table: nat, protocol: tcp, jump: DNAT, to_destination: "10.1.1.1:80"}, does: changed, long: true}
  - {args: {chain: SY, ip_version: ipv6, state: absent, chain_management: true}, does: changed, long: true}
  - {args: {chain: SY2}, does: ok, excused: ["*.changed"], long: true}
  - {args: {<<: *web, log_prefix: x}, does: failed, says: only be used with the LOG jump target, long: true}
