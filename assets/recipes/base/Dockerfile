# Runs build.sh on systems without apt. "mayfly setup" uses it where it finds Docker,
# with assets/recipes as the context.
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates
COPY base /recipe/base
ARG RECIPE_ID
RUN bash /recipe/base/build.sh /var/tmp/mayfly-build /runtime.zip "${RECIPE_ID:?}"

FROM scratch
COPY --from=build /runtime.zip /
