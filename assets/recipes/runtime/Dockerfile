# Runs build.sh on systems without apt. "mayfly setup" uses it where it finds Docker. The
# context is a copy of assets/recipes, with the plan beside its folders.
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates
COPY . /recipes
ARG NAME
ARG RECIPE_ID
RUN --mount=type=cache,id=mayfly-build,target=/var/cache/mayfly \
    bash /recipes/runtime/build.sh /var/cache/mayfly /recipes/plan /built.zip "${NAME:?}" "${RECIPE_ID:?}"

FROM scratch
COPY --from=build /built.zip /
