---
# A network, a volume, a secret, a database and an application, rolled out and back as one.
# It runs rootless, as the user that Ansible logs in as, and needs Podman 5 and no Python.
# The image is BusyBox, which stands in for both programs. The shop answers on port 8280.
#
#   ansible-playbook stack.yml                                    deploy
#   ansible-playbook stack.yml -e release=2                       upgrade: only the application restarts
#   ansible-playbook stack.yml -e release=3 -e db_host=nowhere    a bad release: the former one is put back
#   ansible-playbook stack.yml -e shop_state=absent               remove all but the data
- name: Run the shop
  hosts: all
  gather_facts: false
  vars:
    image: localhost/bb
    release: 1
    db_host: shop-db
    db_password: keep-this-in-a-vault
    shop_state: present
  tasks:
    - name: Store the database's password
      gopack.core.podman_secret:
        name: shop-password
        data: "{{ db_password }}"
        state: "{{ shop_state }}"

    - name: Roll the stack out
      gopack.core.podman_quadlet:
        name: shop
        state: "{{ shop_state }}"
        quadlet_state: started
        content:
          shop.network: "[Network]"
          shop-data.volume: "[Volume]"
          shop-db.container: "{{ lookup('template', 'shop/db.container.j2') }}"
          shop-db.sh: "{{ lookup('file', 'templates/shop/db.sh') }}"
          shop-app.container: "{{ lookup('template', 'shop/app.container.j2') }}"
          shop-app.sh: "{{ lookup('file', 'templates/shop/app.sh') }}"
          shop-app.env: |
            RELEASE={{ release }}
            DB_HOST={{ db_host }}
