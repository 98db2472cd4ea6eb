# Needs Docker Compose 2.24 or newer.
# Put POSTGRES_PASSWORD, REDIS_PASSWORD and TUGLINE_API_TOKEN (letters and digits) in docker/.env.
# Any other setting in that file reaches every part.
name: tugline

x-environment: &environment
  TUGLINE_DATABASE_URL: postgresql://tugline:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres:5432/tugline
  TUGLINE_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in docker/.env}@redis:6379/0
  TUGLINE_API_TOKEN: ${TUGLINE_API_TOKEN:?set it in docker/.env}
  TUGLINE_FLOWER_URL: http://127.0.0.1:5555
  TUGLINE_LOG_FORMAT: json

x-part: &part
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  env_file:
    - path: .env
      required: false
  environment: *environment
  volumes:
    - parts:/data/parts
    - output:/data/output
    - locks:/data/home/locks # The speed limit and the host limits are kept here.
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

x-check: &check
  interval: 30s
  timeout: 15s
  start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tugline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, tugline]
      interval: 5s

  # No volume: whatever Redis forgets, the reconciler sends again.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  downloads:
    <<: *part
    command: [tugline, worker, downloads]
    healthcheck:
      <<: *check
      test: [CMD, tugline, health, downloads]

  extracts:
    <<: *part
    command: [tugline, worker, extracts]
    healthcheck:
      <<: *check
      test: [CMD, tugline, health, extracts]

  media:
    <<: *part
    command: [tugline, worker, media]
    shm_size: 1gb
    healthcheck:
      <<: *check
      test: [CMD, tugline, health, media]

  ao3:
    <<: *part
    command: [tugline, worker, ao3]
    healthcheck:
      <<: *check
      test: [CMD, tugline, health, ao3]

  reconciler:
    <<: *part
    command: [tugline, reconcile]
    healthcheck:
      <<: *check
      test: [CMD, tugline, health, reconciler]

  web:
    <<: *part
    command: [tugline, web]
    environment:
      <<: *environment
      TUGLINE_PORT: "8470"
    ports:
      - 127.0.0.1:8470:8470
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - import os, urllib.request as r; r.urlopen(f"http://127.0.0.1:{os.environ['TUGLINE_PORT']}/healthz")

  # Flower's /metrics has no login, so its port stays on loopback.
  flower:
    <<: *part
    command: [celery, -A, tasks, flower]
    environment:
      <<: *environment
      FLOWER_PORT: "5555"
      FLOWER_TASKS_COLUMNS: name,uuid,state,received,runtime,worker,exception
      FLOWER_BASIC_AUTH: tugline:${TUGLINE_API_TOKEN}
    ports:
      - 127.0.0.1:5555:5555
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - import os, urllib.request as r; r.urlopen(f"http://127.0.0.1:{os.environ['FLOWER_PORT']}/healthcheck")

  # Needs DISCORD_TOKEN, and starts with `--profile bot`.
  bot:
    <<: *part
    command: [tugline, bot]
    profiles: [bot]

volumes:
  postgres:
  parts:
  output:
  locks:
