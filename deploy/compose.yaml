# Two replicas on one PostgreSQL. In this folder: ./make-secrets && docker compose up --build --detach
name: causelog

x-causelog: &causelog
  image: causelog:0.2.0
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["home:/var/lib/causelog"]

x-replica: &replica
  <<: *causelog
  environment:
    CAUSELOG_DB: postgresql://causelog_app@db:5432/causelog
    CAUSELOG_DB_PASSWORD_FILE: /run/secrets/app_password
    CAUSELOG_SIGNING_KEY: /run/secrets/signing_key
  secrets: [app_password, signing_key]
  depends_on:
    grants: { condition: service_completed_successfully }
  restart: unless-stopped
  stop_grace_period: 60s
  mem_limit: 1g

services:
  db:
    image: postgres:15
    environment:
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
      OWNER_PASSWORD_FILE: /run/secrets/owner_password
      APP_PASSWORD_FILE: /run/secrets/app_password
    secrets: [postgres_password, owner_password, app_password]
    volumes:
      - database:/var/lib/postgresql/data
      - ./postgres/roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    healthcheck:
      # Over TCP, which is closed while the image runs roles.sql.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 30
    restart: unless-stopped

  migrate:
    <<: *causelog
    build: { context: .., dockerfile: deploy/Dockerfile }
    pull_policy: build
    command: [migrate]
    environment:
      CAUSELOG_DB: postgresql://causelog_owner@db:5432/causelog
      CAUSELOG_DB_PASSWORD_FILE: /run/secrets/owner_password
    secrets: [owner_password]
    depends_on:
      db: { condition: service_healthy }

  grants:
    image: postgres:15
    user: postgres
    command:
      - sh
      - -c
      - PGPASSWORD=$$(cat /run/secrets/owner_password) psql postgresql://causelog_owner@db:5432/causelog --file /sql/grants.sql
    secrets: [owner_password]
    volumes: ["./postgres:/sql:ro"]
    depends_on:
      migrate: { condition: service_completed_successfully }

  causelog-1:
    <<: *replica
    ports: ["127.0.0.1:8787:8787"]

  causelog-2:
    <<: *replica
    ports: ["127.0.0.1:8788:8787"]

volumes:
  database:
  home:

secrets:
  postgres_password: { file: secrets/postgres_password }
  owner_password: { file: secrets/owner_password }
  app_password: { file: secrets/app_password }
  signing_key: { file: secrets/signing_key }
