---
- name: Filter what comes in
  module_defaults:
    ansible.builtin.iptables:
      chain: INPUT
      ip_version: "{{ web_server_ip_version }}"
  notify: Save the firewall's rules
  block:
    - name: Accept the host's own traffic
      ansible.builtin.iptables:
        in_interface: lo
        jump: ACCEPT

    - name: Accept answers
      ansible.builtin.iptables:
        ctstate: [ESTABLISHED, RELATED]
        jump: ACCEPT

    - name: Accept ICMP
      ansible.builtin.iptables:
        protocol: "{{ 'icmp' if web_server_ip_version == 'ipv4' else 'ipv6-icmp' }}"
        jump: ACCEPT

    - name: Open the ports
      ansible.builtin.iptables:
        protocol: tcp
        destination_port: "{{ item }}"
        jump: ACCEPT
      loop: "{{ web_server_ports }}"

    - name: Drop the rest
      ansible.builtin.iptables:
        policy: DROP
