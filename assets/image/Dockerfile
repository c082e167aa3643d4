# The same recipe, for systems without apt. "mayfly image build" uses it by itself
# there. By hand:
#
#   docker build --tag mayfly-python --file assets/image/Dockerfile assets
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
ARG PACKAGES=
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates
COPY runtime /recipe/runtime
COPY image /recipe/image
RUN set -f && bash /recipe/image/build.sh /var/tmp/mayfly-build $PACKAGES \
    && mkdir /image && tar --extract --file /var/tmp/mayfly-build/root.tar --directory /image

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/bin
