# A whole cluster on one machine: three NATS servers, two servers behind a proxy, and a
# worker on the machine's own Docker. docs/scaling.md has the steps.
name: mayfly

x-nats: &nats
  image: nats:2.15.3-alpine
  restart: unless-stopped
  networks: [cluster]
  environment:
    NATS_SERVER_PASSWORD: ${NATS_SERVER_PASSWORD:?put the passwords in deploy/.env}
    NATS_WORKER_PASSWORD: ${NATS_WORKER_PASSWORD:?put the passwords in deploy/.env}
    ROUTE: nats://route:${NATS_ROUTE_PASSWORD:?put the passwords in deploy/.env}
  configs: [nats.conf]
  command:
    - sh
    - -c
    - >-
      exec nats-server --config /nats.conf --name "$$(hostname)" --store_dir /data --http_port 8222 --cluster_name mayfly
      --cluster "$$ROUTE@0.0.0.0:6222" --routes "$$ROUTE@nats-1:6222,$$ROUTE@nats-2:6222,$$ROUTE@nats-3:6222"
  healthcheck:
    test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8222/healthz"]
    interval: 5s

x-mayfly: &mayfly
  image: mayfly
  pull_policy: never # it is loaded from dist/, and not published
  restart: unless-stopped
  networks: [cluster]
  depends_on: &nats-started
    nats-1: {condition: service_started}
    nats-2: {condition: service_started}
    nats-3: {condition: service_started}
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 75s # longer than serve.drain_timeout

services:
  nats-1: {<<: *nats, hostname: nats-1, volumes: ["nats-1:/data"]}
  nats-2: {<<: *nats, hostname: nats-2, volumes: ["nats-2:/data"]}
  nats-3: {<<: *nats, hostname: nats-3, volumes: ["nats-3:/data"]}

  # This compiles the runtimes for this processor, once, so that no request waits for it.
  # With --science in place of --data, the same holds for code that uses scipy.
  compile:
    <<: *mayfly
    command: [setup, --data]
    restart: "no"
    depends_on: {}
    volumes: ["cache:/var/cache/mayfly"]

  server:
    <<: *mayfly
    deploy: {replicas: 2}
    depends_on:
      <<: *nats-started
      compile: {condition: service_completed_successfully}
    volumes: ["cache:/var/cache/mayfly"]
    environment:
      MAYFLY_CLUSTER_NATS_URL: &nats-url nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
      MAYFLY_CLUSTER_USER: server
      MAYFLY_CLUSTER_PASSWORD: ${NATS_SERVER_PASSWORD}

  # Its Docker needs runsc, runsc-watched and the image: see docs/containers.md.
  # WATCH_DIR is runsc-watched's folder. WORKER_DIR gets checkpoints, of about 250 MB each.
  worker:
    <<: *mayfly
    command: [worker]
    user: "0" # whoever has Docker's socket is root anyway
    environment:
      MAYFLY_CLUSTER_NATS_URL: *nats-url
      MAYFLY_CLUSTER_USER: worker
      MAYFLY_CLUSTER_PASSWORD: ${NATS_WORKER_PASSWORD}
      MAYFLY_RUNTIME_DIR: ${WORKER_DIR:-/var/cache/mayfly-worker}
    volumes: # Docker must see the folders under the same names
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - ${WATCH_DIR:-/run/mayfly-watch}:${WATCH_DIR:-/run/mayfly-watch}
      - ${WORKER_DIR:-/var/cache/mayfly-worker}:${WORKER_DIR:-/var/cache/mayfly-worker}

  proxy:
    image: caddy:2-alpine
    restart: unless-stopped
    networks: [cluster, default]
    ports: ["127.0.0.1:8080:8080"]
    depends_on: [server]
    configs: [{source: Caddyfile, target: /etc/caddy/Caddyfile}]

configs:
  nats.conf: {file: nats.conf}
  Caddyfile:
    content: |
      :8080 {
        reverse_proxy {
          dynamic a server 8080 {
            refresh 5s
          }
          lb_policy least_conn
          lb_try_duration 5s
        }
      }

networks:
  cluster: {internal: true}

volumes: {cache: {}, nats-1: {}, nats-2: {}, nats-3: {}}
