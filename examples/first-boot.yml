---
# A host's first boot, with the usual module names and nothing of gopack's in it. The host needs no Python.
# Run it from this folder, whose ansible.cfg has the one line:
#
#   ansible-playbook -i INVENTORY first-boot.yml
- name: Set up a new container host
  hosts: all
  become: true
  vars:
    app: greeter
    image: docker.io/library/busybox
  tasks:
    - name: Make the service's user
      ansible.builtin.user:
        name: "{{ app }}"
        system: true
        create_home: false

    - name: Make its folder
      ansible.builtin.file:
        path: /etc/{{ app }}
        state: directory
        mode: "0755"

    - name: Set the greeting
      ansible.builtin.lineinfile:
        path: /etc/{{ app }}/environment
        regexp: ^GREETING=
        line: GREETING=Hello
        create: true
        mode: "0644"
      notify: Restart the service

    - name: Write the unit
      ansible.builtin.template:
        src: greeter.service.j2
        dest: /etc/systemd/system/{{ app }}.service
        mode: "0644"
      notify: Restart the service

    - name: Start the service, now and at boot
      ansible.builtin.service:
        name: "{{ app }}.service"
        state: started
        enabled: true

    - name: Write the home page once
      ansible.builtin.shell:
        cmd: mkdir -p www && echo "first booted with kernel $(uname -r)" >www/index.html
        chdir: /etc/{{ app }}
        creates: www/index.html

    - name: Serve it from a container
      containers.podman.podman_container:
        name: "{{ app }}"
        image: "{{ image }}"
        command: [httpd, -f, -h, /www]
        init: true
        volume: ["/etc/{{ app }}/www:/www:ro,Z"]

  handlers:
    - name: Restart the service
      ansible.builtin.systemd:
        name: "{{ app }}.service"
        state: restarted
        daemon_reload: true
