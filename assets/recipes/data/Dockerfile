# Runs build.sh on systems without apt. "mayfly setup --data" uses it where it finds Docker,
# with assets/recipes as the context.
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates
COPY base /recipe/base
COPY data /recipe/data
ARG RECIPE_ID
RUN bash /recipe/data/build.sh /var/tmp/mayfly-build /data.zip "${RECIPE_ID:?}"

FROM scratch
COPY --from=build /data.zip /
