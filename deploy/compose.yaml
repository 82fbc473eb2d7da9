# Copy .env.example to .env, fill it in, and run: docker compose up --detach --build
name: memsea

x-memsea: &memsea
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    MEMSEA_PUBLIC_URL: ${MEMSEA_PUBLIC_URL:?set it in .env}
    MEMSEA_SECRET_KEY: ${MEMSEA_SECRET_KEY:?set it in .env}
    MEMSEA_DATABASE_URL: mysql://memsea:${MYSQL_PASSWORD:?set it in .env}@mysql/memsea
    MEMSEA_REDIS_URL: redis://redis/0
    MEMSEA_TRUSTED_PROXIES: &caddy_address 172.29.87.2
    MYSQL_ROOT_PASSWORD: "" # in .env for MySQL alone
  volumes: ["state:/state", "models:/cache"]
  networks: [front, data]
  depends_on:
    mysql: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *memsea
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:8765'); c.request('GET', '/readyz'); assert c.getresponse().status == 200"]
      interval: 10s
      timeout: 5s
      start_period: 2m

  worker:
    <<: *memsea
    command: [memsea, worker]

  beat:
    <<: *memsea
    command: [memsea, beat]
    networks: [data]

  mysql:
    image: mysql:8.4
    # A binary log would keep the words of forgotten cards.
    command: [--skip-log-bin]
    restart: unless-stopped
    stop_grace_period: 1m
    environment:
      MYSQL_DATABASE: memsea
      MYSQL_USER: memsea
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?set it in .env}
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?set it in .env}
    volumes: ["mysql:/var/lib/mysql"]
    networks: [data]
    healthcheck:
      # Over TCP, which the first start's temporary server does not answer.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 5s
      timeout: 5s
      start_period: 2m

  redis:
    image: redis:8
    # Nothing in it needs to last.
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
    restart: unless-stopped
    networks: [data]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      timeout: 5s

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      MEMSEA_PUBLIC_URL: ${MEMSEA_PUBLIC_URL:?set it in .env}
      MEMSEA_UPSTREAMS: web:8765
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    networks:
      front: {ipv4_address: *caddy_address}
    depends_on: [web]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 10s
      timeout: 5s

networks:
  front:
    ipam:
      # Caddy's address lies outside the range that other containers draw from.
      config: [{subnet: 172.29.87.0/24, ip_range: 172.29.87.128/25}]
  data:
    internal: true

volumes:
  certificates:
  models:
  mysql:
  state:
