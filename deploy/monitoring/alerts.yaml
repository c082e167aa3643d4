# Prometheus's alerts for mayfly. They expect the scrape job to be named "mayfly".
# docs/operations.md says what to do about each, and alerts.test.yaml has their tests.
groups:
  - name: mayfly
    rules:
      - alert: MayflyDown
        expr: up{job="mayfly"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot read the metrics of {{ $labels.instance }}

      - alert: MayflyNotScraped
        expr: absent(up{job="mayfly"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Prometheus has no target in the job "mayfly"

      - alert: MayflyHostFaults
        expr: increase(mayfly_refusals_total{type="HostFault"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Requests to {{ $labels.instance }} have failed by a fault of the server

      - alert: MayflyTurningWorkAway
        expr: rate(mayfly_refusals_total{type="Unavailable"}[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps answering 503"

      - alert: MayflyQueueStaysLong
        expr: mayfly_queue_length > mayfly_workers_busy
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More runs wait for {{ $labels.mayfly_engine }} on {{ $labels.instance }} than are running

      - alert: MayflyEngineUnavailable
        expr: |
          sum by (instance) (rate(mayfly_runs_total{mayfly_status="unavailable"}[10m]))
            / sum by (instance) (rate(mayfly_runs_total[10m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the runs on {{ $labels.instance }} need what it does not have"

      - alert: MayflyRunsHitLimits
        expr: |
          sum by (instance) (rate(mayfly_runs_total{mayfly_status=~"timeout|out_of_memory|process_limit"}[10m]))
            / sum by (instance) (rate(mayfly_runs_total[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the runs on {{ $labels.instance }} end at a limit"

      - alert: MayflyKeysRefused
        expr: rate(mayfly_refusals_total{type=~"Unauthorized|RateLimited"}[5m]) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} answers {{ $labels.type }} more than once a second"

      - alert: MayflyNetworkAttempt
        expr: increase(mayfly_egress_attempts_total{outside="true"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Code on {{ $labels.instance }} tried to reach the network

      - alert: MayflyWasmChildLost
        expr: increase(mayfly_wasm_children_ended_total{reason=~"crashed|hung"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A jailed process for wasm has {{ $labels.reason }} on {{ $labels.instance }}

      - alert: MayflyWasmChildMisbehaved
        expr: increase(mayfly_wasm_children_ended_total{reason="misbehaved"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: A jailed process for wasm on {{ $labels.instance }} did what no sound one does
