---
- module: docker_container
  tasks:
    - &container
      name: scenario-d
      image: localhost/bb
      command: [sleep, 1d]
      volumes: [scenario-dcv:/data]
      restart_policy: always
      stop_timeout: 0
      settle_time: 0
      debug: true
    - {<<: *container, env: {A: "1"}}
    - {<<: *container, restart_policy: on-failure, state: stopped}
    - {<<: *container, state: absent}
  observe: >-
    docker ps -aq -f name=scenario-d |
    xargs -r docker inspect -f '{{.Name}} {{.Id}} {{.State.Status}} {{.HostConfig.RestartPolicy.Name}}';
    docker exec scenario-d sh -c 'echo $A; ls /data /tmp'
  cleanup: docker rm -f scenario-d scenario-d.gopack-old; docker volume rm scenario-dcv
  faults:
    use: docker exec scenario-d touch /data/kept /tmp/own
    refused:
      - {<<: *container, command: [/nowhere]}

- module: docker_network
  setup: docker run -d --name scenario-dm localhost/bb sleep 1d
  tasks:
    - {name: scenario-dn, connected: [scenario-dm], debug: true}
    - {name: scenario-dn, labels: {a: b}, debug: true}
    - {name: scenario-dn, state: absent, debug: true}
  observe: docker network inspect scenario-dn -f '{{.Id}} {{.Labels}} {{range .Containers}}{{.Name}} {{.EndpointID}}{{end}}'
  cleanup: docker rm -f scenario-dm; docker network rm scenario-dn
  faults:
    resume: docker start scenario-dm || true
    refused:
      - {name: scenario-dn, driver_options: {com.docker.network.driver.mtu: nonsense}}

- module: docker_volume
  tasks:
    - {name: scenario-dv, debug: true}
    - {name: scenario-dv, labels: {a: b}, recreate: options-changed, debug: true}
    - {name: scenario-dv, state: absent, debug: true}
  observe: docker volume inspect scenario-dv; docker volume ls -qf name=scenario-dv; cat /var/lib/docker/volumes/scenario-dv/_data/*
  cleanup: docker volume rm scenario-dv
  faults:
    use: echo kept >/var/lib/docker/volumes/scenario-dv/_data/file
    refused:
      - {name: scenario-dv, driver_options: {nonsense: "1"}, recreate: options-changed}
