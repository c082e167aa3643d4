# The image of "mayfly serve", from a release archive, which has the runtime inside:
#
#   make dist PLATFORMS=linux/amd64
#   docker build --file deploy/Dockerfile --tag mayfly dist

ARG BASE=debian:13-slim

FROM ${BASE} AS unpacked
ARG TARGETARCH=amd64
COPY mayfly-*-linux-${TARGETARCH}.tar.gz /archive/
RUN mkdir /release && tar -xzf /archive/*.tar.gz -C /release --strip-components=1

FROM ${BASE}
COPY --from=unpacked /release/mayfly /usr/local/bin/mayfly
COPY --from=unpacked /release/NOTICES /usr/share/doc/mayfly/NOTICES
ENV MAYFLY_STORE_DIR=/var/lib/mayfly \
    MAYFLY_RUNTIME_DIR=/var/cache/mayfly \
    MAYFLY_SERVE_LISTEN=:8080
RUN mkdir -p -m 0700 /var/lib/mayfly /var/cache/mayfly && chown 65532:65532 /var/lib/mayfly /var/cache/mayfly
USER 65532:65532
# This compiles both runtimes now, so that no request waits for it.
RUN ["/usr/local/bin/mayfly", "setup", "--data"]
VOLUME /var/lib/mayfly
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/mayfly"]
CMD ["serve"]
