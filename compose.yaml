# GlassMQ and its MariaDB. Put DATABASE_PASSWORD in a file named .env, then: docker compose up
services:
  glassmq:
    build: .
    init: true
    restart: unless-stopped
    # Requests in flight get 20 s to finish.
    stop_grace_period: 30s
    ports:
      - "127.0.0.1:8080:8080"
      - "127.0.0.1:5672:5672"
    environment:
      GLASSMQ_DATABASE_URL: mysql://glassmq:${DATABASE_PASSWORD:?set it in .env}@database/glassmq
      GLASSMQ_AMQP_PORT: 5672
      GLASSMQ_TOKEN: ${GLASSMQ_TOKEN:-}
      GLASSMQ_ADMIN_PASSWORD: ${GLASSMQ_ADMIN_PASSWORD:-}
      GLASSMQ_PUBLIC_URL: ${GLASSMQ_PUBLIC_URL:-}
      GLASSMQ_TRUST_PROXY: ${GLASSMQ_TRUST_PROXY:-}
      GLASSMQ_SECRET_KEY: ${GLASSMQ_SECRET_KEY:-}
      GLASSMQ_OLD_SECRET_KEY: ${GLASSMQ_OLD_SECRET_KEY:-}
      GLASSMQ_OIDC_ISSUER: ${GLASSMQ_OIDC_ISSUER:-}
      GLASSMQ_OIDC_CLIENT_ID: ${GLASSMQ_OIDC_CLIENT_ID:-}
      GLASSMQ_OIDC_CLIENT_SECRET: ${GLASSMQ_OIDC_CLIENT_SECRET:-}
      GLASSMQ_OIDC_SCOPES: ${GLASSMQ_OIDC_SCOPES:-}
      GLASSMQ_OIDC_NAME_CLAIM: ${GLASSMQ_OIDC_NAME_CLAIM:-}
      GLASSMQ_OIDC_ROLE_CLAIM: ${GLASSMQ_OIDC_ROLE_CLAIM:-}
      GLASSMQ_OIDC_ADMINS: ${GLASSMQ_OIDC_ADMINS:-}
      GLASSMQ_OIDC_OPERATORS: ${GLASSMQ_OIDC_OPERATORS:-}
      GLASSMQ_OIDC_VIEWERS: ${GLASSMQ_OIDC_VIEWERS:-}
      GLASSMQ_OIDC_SESSION_MINUTES: ${GLASSMQ_OIDC_SESSION_MINUTES:-}
    depends_on:
      database:
        condition: service_healthy

  database:
    image: mariadb:10.11
    restart: unless-stopped
    stop_grace_period: 2m
    command:
      - --innodb-flush-log-at-trx-commit=1
      - --innodb-buffer-pool-size=1G
      - --innodb-log-file-size=512M
    environment:
      MARIADB_DATABASE: glassmq
      MARIADB_USER: glassmq
      MARIADB_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
      MARIADB_RANDOM_ROOT_PASSWORD: "yes"
    volumes:
      - database:/var/lib/mysql
    healthcheck:
      test: ["CMD", "healthcheck.sh", "--connect", "--innodb_initialized"]
      interval: 5s
      start_period: 1m

volumes:
  database:
