FROM node:26-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack --pack-destination /tmp \
    && mkdir /app \
    && tar --extract --file /tmp/glassmq-*.tgz --strip-components 1 --directory /app \
    && cp package-lock.json /app \
    && cd /app && npm ci --omit=dev --ignore-scripts

FROM node:26-bookworm-slim
# The private database, for a container that is given no GLASSMQ_DATABASE_URL.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends mariadb-server-core mariadb-client-core \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner node --group node --mode 700 /data \
    && ln -s /app/dist/cli/main.js /usr/local/bin/glassmq
COPY --from=build /app /app
USER node
ENV GLASSMQ_HOST=0.0.0.0 GLASSMQ_PORT=8080 GLASSMQ_DATA_DIR=/data
VOLUME /data
# 5672 is used once GLASSMQ_AMQP_PORT names it.
EXPOSE 8080 5672
HEALTHCHECK --interval=10s --start-period=30s \
    CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.GLASSMQ_PORT}/readyz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["glassmq"]
CMD ["serve"]
