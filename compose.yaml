# Dibs on one server, behind Caddy. See docs/operating/deployment.md.
name: dibs

x-dibs: &dibs
  build: { context: ., target: service }
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    # With this slash Dibs refuses a DOMAIN that ends in one, which Caddy would read as a path.
    PUBLIC_URL: https://${DOMAIN:?set it in .env}/
    DATABASE_URL: postgres://dibs:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/dibs
    CELERY_BROKER_URL: redis://redis:6379/0
    # Left unset, each container would generate its own.
    SECRET_KEY: ${SECRET_KEY:?set it in .env}
    TELEGRAM_WEBHOOK_SECRET: ${TELEGRAM_WEBHOOK_SECRET:?set it in .env}
    TELEGRAM_BOT_TOKEN: ${TELEGRAM_BOT_TOKEN:?set it in .env}
    DIBS_BACKUP_DIR: backups
  volumes: [backups:/home/dibs/backups]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  migrate:
    <<: *dibs
    command: [dibs, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *dibs
    command: [dibs, serve, --host=0.0.0.0, --port=8000, --workers=2]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *dibs
    command: [celery, -A, config, worker]
    # Longer than TELEGRAM_READ_TIMEOUT plus 15 s, or calls in flight would end as unknown.
    stop_grace_period: 90s
    healthcheck:
      # The heartbeat needs beat, Redis and a worker, so this covers all three.
      test: [CMD, dibs, doctor, --only=workers]
      interval: 60s
      timeout: 30s
      start_period: 60s

  beat:
    <<: *dibs
    command: [celery, -A, config, beat]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: dibs
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # Its log would quote the rows and statements of errors, and they hold names and codes.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP: the server that sets up a new volume answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=dibs]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    # A task only wakes a worker, so there is nothing to keep.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN:?set it in .env}
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, caddy:/data]
    depends_on:
      web: { condition: service_healthy }

volumes:
  backups:
  postgres:
  caddy:
