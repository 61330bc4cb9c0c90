---
# A host is provisioned by one oneshot unit of seven steps. Then its second step is made to hang,
# to show what the failure says. Nothing outside /run/oneshot-example and the two units is touched.
- name: Provision with a seven-step oneshot
  hosts: all
  become: true
  gather_facts: false
  vars:
    oneshot_second_step: /bin/touch fetched
    oneshot_content: |
      [Unit]
      Description=Provision in seven steps
      Requires=example-workspace.service
      After=example-workspace.service

      [Service]
      Type=oneshot
      RemainAfterExit=yes
      WorkingDirectory=/run/oneshot-example
      ExecStart=/bin/touch begun
      ExecStart={{ oneshot_second_step }}
      ExecStart=/bin/touch verified
      ExecStart=/bin/touch unpacked
      ExecStart=/bin/touch configured
      ExecStart=/bin/touch registered
      ExecStart=/bin/touch done

      [Install]
      WantedBy=multi-user.target

      [X-Fleet]
      Global=true
  tasks:
    - name: Install the unit that it depends on
      gopack.core.systemd_unit:
        name: example-workspace.service
        content: |
          [Service]
          Type=oneshot
          RemainAfterExit=yes
          RuntimeDirectory=oneshot-example
          ExecStart=/bin/true

    - name: Run the seven steps
      gopack.core.systemd_unit:
        name: example-provision.service
        content: "{{ oneshot_content }}"
        state: started
        enabled: true
        timeout: 60

    - name: Try a version whose second step hangs
      when: not ansible_check_mode
      block:
        - name: Run the steps that hang
          vars:
            oneshot_second_step: /bin/sleep 777
          gopack.core.systemd_unit:
            name: example-provision.service
            content: "{{ oneshot_content }}"
            state: started
            timeout: 3
      rescue:
        - name: Show why it failed
          ansible.builtin.debug:
            msg: "{{ ansible_failed_result.msg.splitlines() }}"
