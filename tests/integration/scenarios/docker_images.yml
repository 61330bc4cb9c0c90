---
- module: docker_image
  setup: mkdir /tmp/sc-image && printf 'FROM localhost/bb\nENV SCENARIO=image\n' >/tmp/sc-image/Dockerfile
  tasks:
    - {name: sc-image, source: build, build: {path: /tmp/sc-image}}
    - {name: sc-image, source: local, archive_path: /tmp/sc-image/saved.tar}
    - {name: sc-image, state: absent}
    - {name: sc-image, source: load, load_path: /tmp/sc-image/saved.tar, repository: "sc-image:2"}
  observe: docker images sc-image --format '{{.Tag}}' | sort; ls -A /tmp/sc-image
  cleanup: docker rmi sc-image sc-image:2; rm -rf /tmp/sc-image

- module: docker_image_build
  only_on: forky
  setup: mkdir /tmp/sc-buildx && printf 'FROM localhost/bb\nENV SCENARIO=buildx\n' >/tmp/sc-buildx/Dockerfile
  tasks:
    - {name: sc-buildx, path: /tmp/sc-buildx}
  observe: docker images sc-buildx --format '{{.Tag}}'
  cleanup: docker rmi sc-buildx; rm -rf /tmp/sc-buildx

- module: docker_image_tag
  tasks:
    - {name: localhost/bb, repository: [sc-tag, "sc-tag:2"]}
    - {name: localhost/deb, repository: [sc-tag]}
  observe: docker images sc-tag --format '{{.Tag}} {{.ID}}' | sort
  cleanup: docker rmi sc-tag sc-tag:2

- module: docker_image_pull
  setup: &registry >-
    mkdir /tmp/sc-registry && cd /tmp/sc-registry &&
    echo '{version: 0.1, storage: {inmemory: {}}, http: {addr: "127.0.0.1:8252"}}' >config.yml &&
    systemd-run --collect -u sc-registry docker-registry serve /tmp/sc-registry/config.yml &&
    timeout 60 bash -c 'until : </dev/tcp/127.0.0.1/8252; do sleep 0.1; done' &&
    docker tag localhost/bb 127.0.0.1:8252/sc-pull && docker push -q 127.0.0.1:8252/sc-pull && docker rmi 127.0.0.1:8252/sc-pull
  tasks:
    - {name: "127.0.0.1:8252/sc-pull"}
  unforeseen: [diff]
  observe: docker images -q 127.0.0.1:8252/sc-pull
  cleanup: &no_registry docker rmi 127.0.0.1:8252/sc-pull; systemctl stop sc-registry; rm -rf /tmp/sc-registry

- module: docker_login
  setup: *registry
  tasks:
    - &login {registry_url: "127.0.0.1:8252", username: deploy, password: the-first, config_path: /tmp/sc-registry/config.json}
    - {<<: *login, password: the-second}
    - {<<: *login, state: absent}
  observe: cat /tmp/sc-registry/config.json
  cleanup: *no_registry

- module: docker_prune
  setup: docker create --name sc-prune --label sc-prune localhost/bb true && docker network create --label sc-prune sc-prune
  tasks:
    - {containers: true, containers_filters: {label: sc-prune}, networks: true, networks_filters: {label: sc-prune}}
  observe: docker ps -aq -f name=sc-prune; docker network ls -q -f name=sc-prune
  cleanup: docker rm sc-prune; docker network rm sc-prune

- module: docker_compose_v2
  only_on: forky
  tasks:
    - &project
      project_name: sc-compose
      timeout: 0
      definition:
        services: {web: &web {image: localhost/bb, command: sleep 1d, volumes: ["data:/data"]}}
        volumes: {data: {}}
    - &changed
      <<: *project
      definition:
        services: {web: {<<: *web, environment: {A: "1"}}}
        volumes: {data: {}}
    - {<<: *changed, state: stopped}
    - {<<: *changed, state: absent, remove_volumes: true}
  observe: >-
    docker ps -aq -f name=sc-compose | xargs -r docker inspect -f '{{.Name}} {{.State.Status}} {{.Config.Env}}';
    docker volume ls -q -f name=sc-compose
  cleanup: docker compose -p sc-compose down -v -t 0
