# The same recipe, for systems without apt. "mayfly setup --data" uses it by itself
# where it finds Docker. By hand:
#
#   docker build --output . --file assets/data/Dockerfile assets && mayfly setup --data --from data.zip
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates
COPY . /recipe
RUN bash /recipe/data/build.sh /var/tmp/mayfly-build /data.zip

FROM scratch
COPY --from=build /data.zip /
