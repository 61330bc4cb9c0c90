---
- name: Make gopack the interpreter
  tags: always
  # Without the interpreter, nothing that follows could be checked.
  check_mode: false
  vars:
    bootstrap_gopack_prefix: "{{ gopack_prefix | default('/opt/gopack') }}"
  block:
    - name: Install the interpreter
      gopack.core.install_interpreter:
        prefix: "{{ bootstrap_gopack_prefix }}"
      vars:
        ansible_become: false
      register: bootstrap_gopack_login

    - name: Become root to install the interpreter
      gopack.core.install_interpreter:
        prefix: "{{ bootstrap_gopack_prefix }}"
      become: true
      vars:
        ansible_become_user: root
      when: bootstrap_gopack_login.obstacle | default('') == 'not root' and gopack_become | default(true) | bool
      register: bootstrap_gopack_root

    - name: Install the interpreter in the user's home
      gopack.core.install_interpreter:
        prefix: ~/.gopack
        instead_of: "{{ bootstrap_gopack_prefix }}: {{ bootstrap_gopack_root.obstacle | default(bootstrap_gopack_login.obstacle) }}"
      vars:
        ansible_become: false
      when: bootstrap_gopack_login.obstacle is defined and bootstrap_gopack_root.interpreter is not defined
      register: bootstrap_gopack_home

    # Not set_fact, which would override the interpreter that a play or a task names for itself.
    - name: Switch the hosts over
      ansible.builtin.add_host:
        name: "{{ item }}"
        ansible_python_interpreter: "{{ bootstrap_gopack_path }}"
      vars:
        bootstrap_gopack_path: >-
          {{ hostvars[item].bootstrap_gopack_login.interpreter
             | default(hostvars[item].bootstrap_gopack_root.interpreter)
             | default(hostvars[item].bootstrap_gopack_home.interpreter)
             | default('') }}
      loop: "{{ ansible_play_batch }}"
      when: bootstrap_gopack_path != ''
      changed_when: false

    - name: Report a host that keeps its own interpreter
      ansible.builtin.debug:
        msg: >-
          gopack is not in use: ansible_python_interpreter is set in host_vars, the play or the command line,
          and the bootstrap cannot override that. Set it to {{ bootstrap_gopack_path }} there.
      vars:
        bootstrap_gopack_path: >-
          {{ bootstrap_gopack_login.interpreter
             | default(bootstrap_gopack_root.interpreter)
             | default(bootstrap_gopack_home.interpreter)
             | default('') }}
      when: bootstrap_gopack_path not in ['', ansible_python_interpreter | default('')]
