---
- module: ansible.builtin.file
  tasks:
    - {path: /var/tmp/sc-file/in, state: directory}
    - {path: /var/tmp/sc-file, owner: core, mode: "0750", recurse: true}
    - {path: /var/tmp/sc-file/link, src: in, state: link}
    - {path: /var/tmp/sc-file, state: absent}
  observe: find /var/tmp/sc-file -printf '%p %y %m %u %l\n' | sort
  cleanup: rm -rf /var/tmp/sc-file

- module: ansible.builtin.copy
  tasks:
    - {src: /etc/passwd, dest: /var/tmp/sc-copy/, remote_src: true}
    - {src: /etc/group, dest: /var/tmp/sc-copy/passwd, remote_src: true}
    - {src: /etc/group, dest: /var/tmp/sc-copy/passwd, remote_src: true, mode: "0600"}
    - {src: /etc/skel, dest: /var/tmp/sc-copy, remote_src: true}
  observe: find /var/tmp/sc-copy -printf '%p %m\n' -type f -exec cksum {} + | sort
  cleanup: rm -rf /var/tmp/sc-copy

- module: ansible.builtin.lineinfile
  tasks:
    - {path: /var/tmp/sc-line/f, line: a=1, create: true}
    - {path: /var/tmp/sc-line/f, line: a=2, regexp: ^a=, mode: "0600"}
    - {path: /var/tmp/sc-line/f, regexp: ^a=, state: absent}
  observe: find /var/tmp/sc-line -printf '%p %m\n' | sort; cat /var/tmp/sc-line/f
  cleanup: rm -rf /var/tmp/sc-line

- module: ansible.builtin.blockinfile
  tasks:
    - {path: /var/tmp/sc-block, block: one, create: true}
    - {path: /var/tmp/sc-block, block: two}
    - {path: /var/tmp/sc-block, state: absent}
  observe: cat /var/tmp/sc-block
  cleanup: rm -f /var/tmp/sc-block

- module: ansible.builtin.replace
  setup: echo one >/var/tmp/sc-replace
  tasks:
    - {path: /var/tmp/sc-replace, regexp: one, replace: two}
    - {path: /var/tmp/sc-replace, regexp: one, mode: "0600"}
  observe: stat -c %a /var/tmp/sc-replace; cat /var/tmp/sc-replace
  cleanup: rm -f /var/tmp/sc-replace
