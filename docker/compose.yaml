# The production mode on one machine. `protection make_secrets` writes .env, app.env and crawler.env
# beside this file. docs/operator/deployment.md says how to start it and how to add machines.
name: protection

x-confined: &confined
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-app: &app
  <<: *confined
  image: protection:cpu
  # It is in no registry. `upgrade` alone builds it, since builds that share a tag collide.
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  tmpfs: ["/tmp:mode=1777"]
  env_file: app.env
  environment: {PROTECTION_BACKUP_DIR: /backups}
  volumes: ["data:/data", "${BACKUPS:-backups}:/backups"]
  networks: [queue, store]
  stop_grace_period: 30s
  depends_on:
    upgrade: {condition: service_completed_successfully}

# These face hostile sites: no master key, no volume, and no route to the files or the portal.
x-crawler: &crawler
  <<: *app
  env_file: crawler.env
  environment: {}
  volumes: []
  tmpfs: ["/tmp:mode=1777", "/data:mode=1777"]
  networks: [queue-crawl]

x-seaweed: &seaweed
  <<: *confined
  image: chrislusf/seaweedfs:4.18
  healthcheck:
    test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:8888/healthz"]
    interval: 10s
    start_period: 60s

services:
  proxy:
    <<: *confined
    image: caddy:2.11
    ports: ["80:80", "443:443"]
    environment:
      PUBLIC_HOST: ${PUBLIC_HOST:?Run protection make_secrets first}
      STAFF_NETWORKS: ${STAFF_NETWORKS:?List the networks that staff work from in .env}
      TLS: ${TLS:-}
      PORTAL: web:8000
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "proxy:/data"]
    networks: [front]
    depends_on:
      web: {condition: service_healthy}

  upgrade:
    <<: *app
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    command: [upgrade]
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
      files: {condition: service_healthy}
      scratch: {condition: service_healthy}

  web:
    <<: *app
    command: [serve, --host, 0.0.0.0]
    environment:
      PROTECTION_BACKUP_DIR: /backups
      PROTECTION_HOSTS: web
      PROTECTION_TRUSTED_PROXIES: ${FRONT_SUBNET:-172.30.8.0/24}
    networks: [front, queue, store, monitoring]

  scheduler:
    <<: *app
    command: [scheduler]

  casework:
    <<: *app
    command: [worker, --queues, "interactive,casework"]
    shm_size: 1gb

  analysis:
    <<: *app
    command: [worker, --queues, "gpu.image,gpu.video"]

  analysis-gpu:
    <<: *app
    profiles: [gpu]
    image: protection:gpu
    build: {context: .., dockerfile: docker/Dockerfile, target: gpu}
    command: [worker, --queues, "gpu.image,gpu.video"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  crawl:
    <<: *crawler
    command: [worker, --queues, crawl]

  browser:
    <<: *crawler
    command: [worker, --queues, browser]
    # Docker's own profile forbids the namespaces that Chromium's sandbox is made of.
    security_opt: ["no-new-privileges:true", "seccomp=./browser-seccomp.json"]
    shm_size: 1gb

  postgres:
    <<: *confined
    image: pgvector/pgvector:pg18
    command:
      - postgres
      # A worker holds up to about twenty connections.
      - --max_connections=400
      # A machine that loses power in a transaction would otherwise keep its locks for two hours.
      - --tcp_keepalives_idle=15
      - --tcp_keepalives_interval=5
      - --tcp_keepalives_count=3
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_ADMIN_PASSWORD:?}
    ports: ["${SERVICES_ADDRESS:-127.0.0.1}:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    configs: [{source: postgres, target: /docker-entrypoint-initdb.d/protection.sql}]
    networks: [queue, queue-crawl]
    shm_size: 1gb
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --quiet]
      interval: 5s
      start_period: 60s

  redis:
    <<: *confined
    image: redis:8
    command: [redis-server, /etc/redis.conf]
    configs: [{source: redis, target: /etc/redis.conf}]
    ports: ["${SERVICES_ADDRESS:-127.0.0.1}:6379:6379"]
    networks: [queue, queue-crawl]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping 2>&1 | grep -q NOAUTH"]
      interval: 5s

  # Only SeaweedFS's S3 port asks for a key, so its other parts listen on the container's loopback.
  files:
    <<: *seaweed
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      - -s3.iam=false
      - -s3.config=/etc/s3.json
    configs: [{source: files, target: /etc/s3.json}]
    ports: ["${SERVICES_ADDRESS:-127.0.0.1}:8333:8333"]
    volumes: ["files:/data"]
    networks: [store]

  # In RAM, and a fifth larger than PROTECTION_SCRATCH_MB for what was deleted but not yet compacted.
  scratch:
    <<: *seaweed
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=128
      - -master.maxParallelVacuumPerServer=8
      - -volume.max=64
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8334
      - -s3.port.iceberg=0
      - -s3.iam=false
      - -s3.config=/etc/s3.json
    configs: [{source: scratch, target: /etc/s3.json}]
    ports: ["${SERVICES_ADDRESS:-127.0.0.1}:8334:8334"]
    tmpfs: ["/data:size=${SCRATCH_RAM:-6g},mode=1777"]
    networks: [queue, queue-crawl]
    # The check also starts a compaction, without waiting for it. SeaweedFS is too slow to start one itself.
    healthcheck:
      test:
        - CMD-SHELL
        - >-
          wget -qO /dev/null -T 2 'http://127.0.0.1:9333/vol/vacuum?garbageThreshold=0.2';
          wget -qO /dev/null 'http://127.0.0.1:8888/healthz'
      interval: 15s
      start_period: 60s

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes: ["./monitoring:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [metrics_token]
    networks: [monitoring]

  grafana:
    <<: *confined
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
      # Nothing leaves the installation unasked.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./monitoring/grafana:/etc/grafana/provisioning:ro", "grafana:/var/lib/grafana"]
    networks: [monitoring]

configs:
  # Nothing is saved: the database remembers all work. Crawl workers reach only the queues.
  redis:
    content: |
      save ""
      user default on >${REDIS_PASSWORD:?} ~* &* +@all
      user crawler on >${REDIS_CRAWLER_PASSWORD:?} ~_kombu.* ~unacked* ~crawl* ~browser* ~gpu.* ~casework* ~interactive* +@all -@dangerous -@scripting +eval +evalsha +script|load
  files:
    content: |
      {"identities": [{"name": "files", "actions": ["Admin", "Read", "Write", "List"],
        "credentials": [{"accessKey": "files", "secretKey": "${FILES_SECRET_KEY:?}"}]}]}
  scratch:
    content: |
      {"identities": [{"name": "scratch", "actions": ["Admin", "Read", "Write", "List"],
        "credentials": [{"accessKey": "scratch", "secretKey": "${SCRATCH_SECRET_KEY:?}"}]}]}
  postgres:
    content: |
      CREATE ROLE protection LOGIN CREATEROLE PASSWORD '${POSTGRES_PASSWORD:?}';
      CREATE DATABASE protection OWNER protection;
      \connect protection
      CREATE EXTENSION vector;

secrets:
  metrics_token: {environment: METRICS_TOKEN}

networks:
  front:
    ipam: {config: [{subnet: "${FRONT_SUBNET:-172.30.8.0/24}"}]}
  queue:
  queue-crawl:
  store:
  monitoring:

volumes:
  backups:
  data:
  files:
  grafana:
  postgres:
  prometheus:
  proxy:
