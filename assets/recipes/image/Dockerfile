# The same recipe, for systems without apt. "mayfly image build" uses it by itself
# there. By hand:
#
#   docker build --tag mayfly-python --file assets/recipes/image/Dockerfile assets/recipes
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
ARG PACKAGES=
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates
COPY base /recipe/base
COPY common /recipe/common
COPY image /recipe/image
RUN set -f && bash /recipe/image/build.sh /var/tmp/mayfly-build $PACKAGES \
    && mkdir /image && tar --extract --file /var/tmp/mayfly-build/root.tar --directory /image

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/bin
