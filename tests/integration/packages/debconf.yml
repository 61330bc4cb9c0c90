---
module: ansible.builtin.debconf
reset: &purge echo PURGE | debconf-communicate pk-one
cleanup: *purge
observe: debconf-show pk-one | sort | tr -s ' '
environment: {python: {PATH: "/usr/bin:/usr/sbin:/opt/peer/usr/bin"}}
not_compared: [diff]
steps:
  - {do: &flag {name: pk-one, question: pk/a, vtype: boolean, value: true}, is: changed, state: "* pk/a: true"}
  - {do: *flag, is: ok}
  - {do: {name: pk-one}, is: ok, gives: {current: {pk/a: "true"}}}
  - {do: {<<: *flag, value: "False"}, is: changed, state: "* pk/a: false", gives: {previous: {pk/a: "true"}}}
  - {before: echo PURGE | debconf-communicate pk-one >/dev/null, do: &list {name: pk-one, question: pk/b, vtype: multiselect, value: [a, b c], unseen: true},
     is: changed, state: "pk/b: a, b c"}
  - {do: {<<: *list, value: [b c, a]}, is: ok}
  - do: &secret {name: pk-one, question: pk/c, vtype: password, value: "s3 #cret"}
    is: changed
    state: "pk/b: a, b c * pk/c: (password omitted)"
    gives: {current: {pk/c: "********"}}
    not_compared: [current]
  - {do: *secret, is: ok}
  - {do: {<<: *flag, vtype: string, value: "x\npk-one pk/d string y"}, is: failed, says: one line, differs: answers a second question}
