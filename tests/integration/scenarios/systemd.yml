---
- module: systemd
  setup: &install >-
    printf '[Service]\nExecStart=/bin/sleep 1d\n[Install]\nWantedBy=multi-user.target\n'
    >/run/systemd/system/scenario-s.service && systemctl daemon-reload
  tasks:
    - {name: scenario-s, state: started, enabled: true, settle_time: 0}
    - {name: scenario-s, state: stopped, enabled: false}
    - {name: scenario-s, masked: true}
  observe: &state systemctl show -p ActiveState,UnitFileState,InvocationID scenario-s
  cleanup: &remove >-
    systemctl unmask scenario-s; systemctl disable --now scenario-s;
    rm -f /run/systemd/system/scenario-s.service; systemctl daemon-reload

- module: ansible.builtin.service
  setup: *install
  tasks:
    - {name: scenario-s, state: started, enabled: true}
    - {name: scenario-s, state: stopped, enabled: false}
  observe: *state
  cleanup: *remove

- module: systemd_unit
  tasks:
    - name: scenario-u
      content: "[Service]\nExecStart=/bin/sleep 1d\n[Install]\nWantedBy=multi-user.target\n"
      state: started
      enabled: true
      settle_time: 0
    - {name: scenario-u, dropins: [{name: nice, content: "[Service]\nNice=3\n"}], settle_time: 0}
    - {name: scenario-u, state: absent}
  observe: systemctl cat scenario-u; systemctl show -p ActiveState,UnitFileState,InvocationID scenario-u
  cleanup: >-
    systemctl disable --now scenario-u; rm -rf /etc/systemd/system/scenario-u.* /var/lib/gopack/units/scenario-u.*;
    systemctl daemon-reload
  faults:
    refused:
      - name: scenario-u
        content: "[Service]\nExecStart=/bin/false\n"
        dropins: [{name: nice, content: "[Service]\nNice=4\n"}]
        settle_time: 5
