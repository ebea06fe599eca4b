# This needs Docker Compose 2.24 or newer.
#
# echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
# echo "REDIS_PASSWORD=$(openssl rand -hex 24)" >> .env
# docker compose build
# docker compose run --rm api keys create --name first
# docker compose up --detach --scale worker=2
#
# Any other WHOLEWORD_* setting goes in .env too.
name: wholeword

x-wholeword: &wholeword
  # Only `migrate` builds it, since parallel builds of one image can fail. It never comes from a registry.
  image: wholeword
  pull_policy: never
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    WHOLEWORD_DATABASE_URL: postgresql://wholeword:${POSTGRES_PASSWORD:?Set it in .env, to letters and digits}@postgres:5432/wholeword
    WHOLEWORD_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env, to letters and digits}@redis:6379/0
    # With s3://BUCKET, no disk is shared and workers can run on other machines.
    WHOLEWORD_STORAGE_URL: ${WHOLEWORD_STORAGE_URL:-/storage}
  volumes:
    - storage:/storage
    # Each container's own, for files in transit.
    - /data
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-after-migration: &after-migration
  migrate:
    condition: service_completed_successfully
  redis:
    condition: service_healthy

services:
  api:
    <<: *wholeword
    command: [api, --host, 0.0.0.0, --port, "8000"]
    ports:
      # On loopback, for a proxy that adds TLS. PUBLISH_ON=0.0.0.0:8000 opens it to the network.
      - ${PUBLISH_ON:-127.0.0.1:8000}:8000
    depends_on: *after-migration
    restart: unless-stopped
    stop_grace_period: 15s
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
      interval: 10s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *wholeword
    command: [worker]
    depends_on: *after-migration
    restart: unless-stopped
    # WHOLEWORD_DRAIN_SECONDS, and time to hand back the jobs that are still running.
    stop_grace_period: 40s
    healthcheck:
      test: [CMD, wholeword, worker, --check]
      interval: 30s
      timeout: 20s
      start_period: 30s

  migrate:
    <<: *wholeword
    build: .
    command: [migrate]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: wholeword
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, to letters and digits}
    # A failed statement's details would put its values in the log.
    command: [postgres, -c, log_error_verbosity=terse, -c, max_connections=300]
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wholeword]
      interval: 5s
      retries: 12

  redis:
    image: redis:7.0-bookworm
    # It needs no backup: messages are only ids, and the workers send lost ones again.
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?Set it in .env, to letters and digits}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env, to letters and digits}
    volumes:
      - redis:/data
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      retries: 12

volumes:
  postgres:
  redis:
  storage:
