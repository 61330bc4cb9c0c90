---
# Three nodes that boot systemd and have no Python, as Docker containers on cluster_host, or else the first host.
# The defaults suit the lab, but for `-e cluster_privileged=false`. `-e cluster_state=absent` removes them.
- name: Start the nodes
  hosts: "{{ cluster_host | default('all[0]') }}"
  gather_facts: false
  vars:
    cluster_image: localhost/deb
    cluster_nodes: [node1, node2, node3]
    cluster_folder: /var/tmp/cluster
    cluster_state: started
    cluster_privileged: true
  roles:
    - gopack.core.bootstrap
  tasks:
    - name: Make the folder that the nodes share
      ansible.builtin.file:
        path: "{{ cluster_folder }}"
        state: "{{ 'absent' if cluster_state == 'absent' else 'directory' }}"
        mode: "0755"

    - name: Run the containers
      gopack.core.docker_container:
        name: "{{ item }}"
        hostname: "{{ item }}"
        image: "{{ cluster_image }}"
        state: "{{ cluster_state }}"
        command: sh -c 'mount -o remount,rw /sys/fs/cgroup && exec /sbin/init'
        stop_signal: SIGRTMIN+3
        privileged: "{{ cluster_privileged }}"
        # Enough for systemd where a container cannot be privileged.
        capabilities: [SYS_ADMIN]
        security_opts: [seccomp=unconfined]
        tmpfs: [/run, /run/lock]
        volumes:
          - "{{ cluster_folder }}:/cluster:ro"
          - "{{ item }}-data:/var/lib/cluster"
      loop: "{{ cluster_nodes }}"
      register: containers

    - name: Remove the nodes' volumes
      gopack.core.docker_volume:
        name: "{{ item }}-data"
        state: absent
      loop: "{{ cluster_nodes }}"
      when: cluster_state == 'absent'

    - name: Introduce the nodes
      when: cluster_state != 'absent'
      block:
        - name: Write their addresses into a script
          ansible.builtin.template:
            src: hosts.sh.j2
            dest: "{{ cluster_folder }}/hosts.sh"
            mode: "0755"

        - name: Add them to the inventory
          ansible.builtin.add_host:
            name: "{{ item.item }}"
            groups: cluster
            ansible_connection: gopack.core.docker
            ansible_host: "{{ item.item }}"
            ansible_user: root
            gopack_ssh_host: "{{ '' if ansible_connection == 'local' else docker_login }}"
            container_id: "{{ item.container.Id }}"
          vars:
            docker_login: >-
              {{ ansible_user ~ '@' if ansible_user | default('') else '' -}}
              {{ ansible_host }}{{ ':' ~ ansible_port if ansible_port | default('') else '' }}
          loop: "{{ containers.results }}"
          loop_control:
            label: "{{ item.item }}"
          changed_when: false

        - name: Run the script in each node, once it has booted
          ansible.builtin.raw: /cluster/hosts.sh
          delegate_to: "{{ item }}"
          loop: "{{ cluster_nodes }}"
          register: script
          changed_when: "'added' in script.stdout"

- name: Make each node a machine of its own
  hosts: cluster
  gather_facts: false
  roles:
    - gopack.core.bootstrap
  tasks:
    - name: Stop and disable the gettys
      ansible.builtin.systemd:
        name: "{{ item }}"
        state: stopped
        enabled: false
      loop: [console-getty.service, getty@tty1.service]

    - name: Replace the machine-id that came with the image
      ansible.builtin.copy:
        content: "{{ container_id[:32] }}\n"
        dest: /etc/machine-id
        mode: "0444"
