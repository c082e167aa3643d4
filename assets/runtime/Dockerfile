# The same recipe, for systems without apt. "mayfly setup" uses it by itself
# where it finds Docker. By hand:
#
#   docker build --output . assets/runtime && mayfly setup --from runtime.zip
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates
COPY . /recipe
RUN bash /recipe/build.sh /var/tmp/mayfly-build /runtime.zip

FROM scratch
COPY --from=build /runtime.zip /
