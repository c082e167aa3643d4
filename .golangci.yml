version: "2"

run:
  build-tags: [compat, conformance, data, science, soak]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - usetesting
  settings:
    # Imports run one way: fronts, mayfly, pipeline, then policy, guest, state and table, then engines, then wasm and
    # container. Each rule lists what of this module a layer may import.
    depguard:
      rules:
        # A front end does nothing that a Go program could not do.
        fronts:
          list-mode: lax
          files:
            - "${base-path}/internal/front/**"
            - "${base-path}/httpapi/**"
            - "!$test"
          deny: &the-module
            - pkg: github.com/mayfly-sandbox/mayfly
              desc: this layer may not import it; see the package map in CONTRIBUTING.md
          allow:
            - github.com/mayfly-sandbox/mayfly$
            - github.com/mayfly-sandbox/mayfly/engines$
            - github.com/mayfly-sandbox/mayfly/internal/front/
            - github.com/mayfly-sandbox/mayfly/internal/settings
            - github.com/mayfly-sandbox/mayfly/internal/wire
            - github.com/mayfly-sandbox/mayfly/policy$
            - github.com/mayfly-sandbox/mayfly/store$
        # The library knows of no front end and no cluster.
        mayfly:
          list-mode: lax
          files:
            - "${base-path}/*.go"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/engines
            - github.com/mayfly-sandbox/mayfly/internal/build/recipe$
            - github.com/mayfly-sandbox/mayfly/internal/container/
            - github.com/mayfly-sandbox/mayfly/internal/guest
            - github.com/mayfly-sandbox/mayfly/internal/isolation$
            - github.com/mayfly-sandbox/mayfly/internal/pipeline
            - github.com/mayfly-sandbox/mayfly/internal/settings
            - github.com/mayfly-sandbox/mayfly/internal/state/
            - github.com/mayfly-sandbox/mayfly/internal/table
            - github.com/mayfly-sandbox/mayfly/internal/wasm/
            - github.com/mayfly-sandbox/mayfly/internal/wire
            - github.com/mayfly-sandbox/mayfly/policy
            - github.com/mayfly-sandbox/mayfly/store$
        # The pipeline knows engines only by their interface.
        pipeline:
          list-mode: lax
          files:
            - "${base-path}/internal/pipeline/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/engines$
            - github.com/mayfly-sandbox/mayfly/internal/guest
            - github.com/mayfly-sandbox/mayfly/internal/pipeline
            - github.com/mayfly-sandbox/mayfly/internal/settings
            - github.com/mayfly-sandbox/mayfly/internal/state/
            - github.com/mayfly-sandbox/mayfly/internal/table
            - github.com/mayfly-sandbox/mayfly/policy
            - github.com/mayfly-sandbox/mayfly/store$
        # A child has an engine and the readers of tables, and nothing that knows of users or the store.
        isolation:
          list-mode: lax
          files:
            - "${base-path}/internal/isolation/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/engines$
            - github.com/mayfly-sandbox/mayfly/engines/wasm$
            - github.com/mayfly-sandbox/mayfly/internal/guest
            - github.com/mayfly-sandbox/mayfly/internal/isolation/
            - github.com/mayfly-sandbox/mayfly/internal/jail$
            - github.com/mayfly-sandbox/mayfly/internal/table
            - github.com/mayfly-sandbox/mayfly/internal/wasm/memfile$
        # The host of tables takes plain values, so that it can run in a child.
        tablehost:
          list-mode: lax
          files:
            - "${base-path}/internal/tablehost/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/engines$
            - github.com/mayfly-sandbox/mayfly/internal/guest
            - github.com/mayfly-sandbox/mayfly/internal/query$
            - github.com/mayfly-sandbox/mayfly/internal/table$
        # Policy decides from plain values.
        policy:
          list-mode: lax
          files:
            - "${base-path}/policy/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/engines$
        # The conversation with the runner knows nothing of users or their data.
        guest:
          list-mode: lax
          files:
            - "${base-path}/internal/guest/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/engines$
            - github.com/mayfly-sandbox/mayfly/internal/guest
            - github.com/mayfly-sandbox/mayfly/policy
        # What is stored does not depend on how code runs.
        state:
          list-mode: lax
          files:
            - "${base-path}/internal/state/**"
            - "${base-path}/store/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/engines$
            - github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn
            - github.com/mayfly-sandbox/mayfly/internal/guest/outline
            - github.com/mayfly-sandbox/mayfly/internal/settings
            - github.com/mayfly-sandbox/mayfly/internal/state/
            - github.com/mayfly-sandbox/mayfly/policy
            - github.com/mayfly-sandbox/mayfly/store
        # The reader stands alone.
        table:
          list-mode: lax
          files:
            - "${base-path}/internal/table/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/internal/table
        # The jail stands alone, so that all it allows can be read in one place.
        jail:
          list-mode: lax
          files:
            - "${base-path}/internal/jail/**"
            - "!$test"
          deny: *the-module
        # Queries know only of columns.
        query:
          list-mode: lax
          files:
            - "${base-path}/internal/query/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/internal/table$
        # An engine shares the format of the conversation, and knows nothing of policy or users.
        engines:
          list-mode: lax
          files:
            - "${base-path}/engines/**"
            - "${base-path}/wasi/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/assets
            - github.com/mayfly-sandbox/mayfly/engines
            - github.com/mayfly-sandbox/mayfly/internal/container/
            - github.com/mayfly-sandbox/mayfly/internal/guest/capture
            - github.com/mayfly-sandbox/mayfly/internal/guest/frame
            - github.com/mayfly-sandbox/mayfly/internal/guest/inventory
            - github.com/mayfly-sandbox/mayfly/internal/guest/lifetime
            - github.com/mayfly-sandbox/mayfly/internal/testkit/cases
            - github.com/mayfly-sandbox/mayfly/internal/wasm/
            - github.com/mayfly-sandbox/mayfly/wasi
        # These are what engines are made of.
        beneath-engines:
          list-mode: lax
          files:
            - "${base-path}/internal/wasm/**"
            - "${base-path}/internal/container/**"
            - "${base-path}/internal/build/**"
            - "!$test"
          deny: *the-module
          allow:
            - github.com/mayfly-sandbox/mayfly/assets
            - github.com/mayfly-sandbox/mayfly/engines$
            - github.com/mayfly-sandbox/mayfly/internal/build/
            - github.com/mayfly-sandbox/mayfly/internal/container/
            - github.com/mayfly-sandbox/mayfly/internal/wasm/
    gocognit:
      min-complexity: 30
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [analyse, analyses]
    sloglint:
      no-global: default # a logger is an argument
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
