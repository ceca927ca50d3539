# From the top of the checkout: docker build -f docker/Dockerfile -t lowdim .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY run ./
RUN ./run setup
COPY . .
RUN ./run package debs

FROM ${BASE}
COPY --from=build /src/build/packages/lowdim_*.deb /tmp/
# A numeric user lets Kubernetes check that it is not root.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/lowdim --shell /usr/sbin/nologin lowdim \
 && apt-get update \
 && apt-get install -y --no-install-recommends /tmp/lowdim_*.deb \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* /tmp/lowdim_*.deb
USER 10001:10001

# It refuses to start until it is also given a token, client certificates or LOWDIM_INSECURE=1.
ENV LOWDIM_LISTEN=0.0.0.0:50051 \
    LOWDIM_DATA_DIR=/var/lib/lowdim \
    LOWDIM_HEALTH_LISTEN=127.0.0.1:50052 \
    LOWDIM_LOG_FORMAT=json \
    LOWDIM_DRAIN_SECONDS=8
VOLUME /var/lib/lowdim
EXPOSE 50051
# That address has no TLS, so `env -i` keeps a client's settings away.
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s \
  CMD env -i /usr/bin/lowdim --server "$LOWDIM_HEALTH_LISTEN" health
ENTRYPOINT ["lowdim-server"]
