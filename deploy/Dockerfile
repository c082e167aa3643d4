# "make dist" makes an image that has nothing but mayfly. This builds one on Debian instead,
# with the base and data runtimes already compiled for the processor that builds it:
#
#   make dist PLATFORMS=linux/amd64    # or linux/arm64, or both
#   docker build --file deploy/Dockerfile --tag mayfly dist

ARG BASE=debian:13-slim

FROM ${BASE} AS unpacked
# mayfly needs these to verify a NATS server or a telemetry collector over TLS.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates
# This stage runs on the platform that the image is for. Asking it works with every
# builder, whereas only BuildKit sets TARGETARCH.
COPY mayfly-*-linux-*.tar.gz /archives/
RUN mkdir /release \
    && tar -xzf /archives/mayfly-*-linux-"$(dpkg --print-architecture)".tar.gz -C /release --strip-components=1

FROM ${BASE}
COPY --from=unpacked /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=unpacked /release/mayfly /usr/local/bin/mayfly
COPY --from=unpacked /release/NOTICES /usr/share/doc/mayfly/NOTICES
ENV MAYFLY_STORE_DIR=/var/lib/mayfly \
    MAYFLY_RUNTIME_DIR=/var/cache/mayfly \
    MAYFLY_SERVE_LISTEN=:8080
RUN mkdir -p -m 0700 /var/lib/mayfly /var/cache/mayfly && chown 65532:65532 /var/lib/mayfly /var/cache/mayfly
USER 65532:65532
RUN ["/usr/local/bin/mayfly", "setup", "--data"]
VOLUME /var/lib/mayfly
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/mayfly"]
CMD ["serve"]
