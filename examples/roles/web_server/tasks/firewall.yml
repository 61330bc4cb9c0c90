---
- name: Filter what comes in
  module_defaults:
    ansible.builtin.iptables:
      ip_version: "{{ web_server_ip_version }}"
  notify: Save the firewall's rules
  block:
    - name: Accept the host's own traffic
      ansible.builtin.iptables:
        chain: INPUT
        in_interface: lo
        jump: ACCEPT

    - name: Accept answers
      ansible.builtin.iptables:
        chain: INPUT
        ctstate: [ESTABLISHED, RELATED]
        jump: ACCEPT

    - name: Accept ICMP
      ansible.builtin.iptables:
        chain: INPUT
        protocol: "{{ 'icmp' if web_server_ip_version == 'ipv4' else 'ipv6-icmp' }}"
        jump: ACCEPT

    - name: Open the ports
      ansible.builtin.iptables:
        chain: INPUT
        protocol: tcp
        destination_port: "{{ item }}"
        jump: ACCEPT
      loop: "{{ web_server_ports }}"

    - name: Drop the rest
      ansible.builtin.iptables:
        chain: INPUT
        policy: DROP
