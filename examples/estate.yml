---
# From an LXD or Incus server that was never initialised to two configured instances. Nothing needs Python or a client program.
#
#   ansible-playbook -i YOUR_INVENTORY -i examples/estate.instances.yml examples/estate.yml -e estate_server=HOST
#
# `-e estate_image_file=PATH` imports an image from the controller, for a server with no route out.
# `--skip-tags drill` leaves out the last play, which breaks an instance and restores it on every run.
- name: Open the server to this controller
  hosts: "{{ estate_server | default('estate_server') }}"
  gather_facts: false
  vars:
    estate_address: "{{ hostvars[inventory_hostname].ansible_host | default(inventory_hostname) }}:{{ estate_port | default(8443) }}"
  tasks:
    - name: Listen on the network
      gopack.core.lxd_server:
        url: "{{ estate_socket | default(omit) }}"
        config:
          core.https_address: ":{{ estate_port | default(8443) }}"
      become: true

    - name: Issue a token
      gopack.core.lxd_trust:
        url: "{{ estate_socket | default(omit) }}"
        name: estate-controller
      become: true
      register: estate_trust
      no_log: true

    - name: Spend it on the controller
      gopack.core.lxd_remote:
        name: estate
        url: "{{ estate_address }}"
        token: "{{ estate_trust.token }}"
      delegate_to: localhost

- name: Build the estate over HTTPS
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/gopack.core.lxd:
      remote: estate
  tasks:
    - name: Make a pool
      gopack.core.lxd_storage_pool:
        name: estate
        driver: dir

    - name: Make a bridge
      gopack.core.lxd_network:
        name: estate0
        config:
          ipv4.address: auto
          ipv6.address: none

    - name: Get an image
      gopack.core.lxd_image:
        alias: estate
        source: "{{ omit if estate_image_file is defined else 'images:debian/13' }}"
        file: "{{ estate_image_file | default(omit) }}"

    - name: Make a profile
      gopack.core.lxd_profile:
        name: estate
        devices:
          root: {type: disk, path: /, pool: estate}
          eth0: {type: nic, name: eth0, network: estate0}

    - name: Run two instances
      gopack.core.lxd_container:
        name: "{{ item }}1"
        source:
          alias: estate
        profiles: [estate]
        config:
          user.role: "{{ item }}"
        wait_for_ipv4_addresses: true
        timeout: 120
      loop: [web, db]

    - name: Find them
      ansible.builtin.meta: refresh_inventory

- name: Configure the instances
  hosts: profile_estate
  gather_facts: false
  tasks:
    - name: Tell each its role, and where the database is
      ansible.builtin.copy:
        dest: /etc/estate.conf
        content: |
          role={{ gopack_instance.labels.role }}
          database={{ hostvars[groups.role_db[0]].gopack_instance.addresses.eth0[0] }}
        mode: "0644"

    - name: Take a snapshot
      gopack.core.lxd_snapshot:
        instance: estate:{{ gopack_instance.name }}
        name: configured
      delegate_to: localhost

- name: Break an instance and restore it
  hosts: profile_estate:&role_web
  gather_facts: false
  tags: drill
  tasks:
    - name: Lose the configuration
      ansible.builtin.file:
        path: /etc/estate.conf
        state: absent

    - name: Restore the snapshot
      gopack.core.lxd_snapshot:
        instance: estate:{{ gopack_instance.name }}
        name: configured
        state: restored
      delegate_to: localhost

    - name: Connect anew, since the instance has restarted
      ansible.builtin.meta: reset_connection

    - name: See that the configuration is back
      ansible.builtin.command: grep -qx role=web /etc/estate.conf
      changed_when: false
