# Tests for "promtool test rules". In each, the instance "a" earns the alert, and "b" comes near it and does not.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a server that stays down, and one that only restarts
    interval: 1m
    input_series:
      - {series: 'up{job="mayfly", instance="a"}', values: 1 1 0x20}
      - {series: 'up{job="mayfly", instance="b"}', values: 1 1 1 1 0 0 1x20}
      - {series: 'up{job="other", instance="c"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 3m, alertname: MayflyDown}
      - {eval_time: 15m, alertname: MayflyNotScraped}
      - eval_time: 5m
        alertname: MayflyDown
        exp_alerts:
          - exp_labels: {severity: critical, job: mayfly, instance: a}
            exp_annotations: {summary: Prometheus cannot read the metrics of a}

  - name: a job with another name
    interval: 1m
    input_series:
      - {series: 'up{job="other", instance="c"}', values: 1x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: MayflyNotScraped
        exp_alerts:
          - exp_labels: {severity: critical, job: mayfly}
            exp_annotations: {summary: Prometheus has no target in the job "mayfly"}

  - name: one fault is enough, and the alert ends by itself
    interval: 1m
    input_series:
      - {series: 'mayfly_refusals_total{instance="a", type="HostFault"}', values: 0x4 1x30}
      - {series: 'mayfly_refusals_total{instance="b", type="HostFault"}', values: 7x4 0x30}
      - {series: 'mayfly_refusals_total{instance="b", type="InvalidRequest"}', values: 0+9x35}
    alert_rule_test:
      - {eval_time: 4m, alertname: MayflyHostFaults}
      - {eval_time: 20m, alertname: MayflyHostFaults}
      - eval_time: 6m
        alertname: MayflyHostFaults
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, type: HostFault}
            exp_annotations: {summary: Requests to a have failed by a fault of the server}

  - name: steady refusals, and one burst
    interval: 30s
    input_series:
      - {series: 'mayfly_refusals_total{instance="a", type="Unavailable"}', values: 0+1x30}
      - {series: 'mayfly_refusals_total{instance="b", type="Unavailable"}', values: 0x4 5000x25}
    alert_rule_test:
      - eval_time: 8m
        alertname: MayflyTurningWorkAway
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, type: Unavailable}
            exp_annotations: {summary: a keeps answering 503}

  - name: a long queue, and a short one
    interval: 1m
    input_series:
      - {series: 'mayfly_queue_length{instance="a", mayfly_engine="gvisor"}', values: 9x20}
      - {series: 'mayfly_workers_busy{instance="a", mayfly_engine="gvisor"}', values: 4x20}
      - {series: 'mayfly_queue_length{instance="b", mayfly_engine="wasm"}', values: 3x20}
      - {series: 'mayfly_workers_busy{instance="b", mayfly_engine="wasm"}', values: 4x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: MayflyQueueStaysLong}
      - eval_time: 11m
        alertname: MayflyQueueStaysLong
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, mayfly_engine: gvisor}
            exp_annotations: {summary: More runs wait for gvisor on a than are running}

  - name: shares of all runs, in which code that fails by itself does not count
    interval: 1m
    input_series:
      - {series: 'mayfly_runs_total{instance="a", mayfly_status="success"}', values: 0+60x30}
      - {series: 'mayfly_runs_total{instance="a", mayfly_status="unavailable"}', values: 0+10x30}
      - {series: 'mayfly_runs_total{instance="a", mayfly_status="timeout"}', values: 0+15x30}
      - {series: 'mayfly_runs_total{instance="a", mayfly_status="out_of_memory"}', values: 0+15x30}
      - {series: 'mayfly_runs_total{instance="b", mayfly_status="failed"}', values: 0+81x30}
      - {series: 'mayfly_runs_total{instance="b", mayfly_status="unavailable"}', values: 0+4x30}
      - {series: 'mayfly_runs_total{instance="b", mayfly_status="timeout"}', values: 0+15x30}
      - {series: 'mayfly_runs_total{instance="idle", mayfly_status="unavailable"}', values: 0x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: MayflyEngineUnavailable
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 10% of the runs on a need what it does not have}
      - eval_time: 20m
        alertname: MayflyRunsHitLimits
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: 30% of the runs on a end at a limit}

  - name: a client that keeps sending a wrong key
    interval: 1m
    input_series:
      - {series: 'mayfly_refusals_total{instance="a", type="Unauthorized"}', values: 0+120x30}
      - {series: 'mayfly_refusals_total{instance="b", type="RateLimited"}', values: 0+30x30}
      - {series: 'mayfly_refusals_total{instance="b", type="NotFound"}', values: 0+900x30}
    alert_rule_test:
      - eval_time: 25m
        alertname: MayflyKeysRefused
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, type: Unauthorized}
            exp_annotations: {summary: a answers Unauthorized more than once a second}

  - name: an attempt at the network, and the use of a sandbox's own loopback
    interval: 1m
    input_series:
      - {series: 'mayfly_egress_attempts_total{instance="a", outside="true"}', values: 0x4 1x10}
      - {series: 'mayfly_egress_attempts_total{instance="b", outside="false"}', values: 0+5x15}
    alert_rule_test:
      - eval_time: 6m
        alertname: MayflyNetworkAttempt
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, outside: "true"}
            exp_annotations: {summary: Code on a tried to reach the network}

  - name: children that are lost, and children that are replaced as a routine
    interval: 1m
    input_series:
      - {series: 'mayfly_wasm_children_ended_total{instance="a", reason="crashed"}', values: 0x4 1x10}
      - {series: 'mayfly_wasm_children_ended_total{instance="a", reason="hung"}', values: 0x4 1x10}
      - {series: 'mayfly_wasm_children_ended_total{instance="a", reason="misbehaved"}', values: 0x4 1x10}
      - {series: 'mayfly_wasm_children_ended_total{instance="b", reason="retired"}', values: 0+5x15}
      - {series: 'mayfly_wasm_children_ended_total{instance="b", reason="idle"}', values: 0+5x15}
    alert_rule_test:
      - eval_time: 6m
        alertname: MayflyWasmChildLost
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: crashed}
            exp_annotations: {summary: A jailed process for wasm has crashed on a}
          - exp_labels: {severity: warning, instance: a, reason: hung}
            exp_annotations: {summary: A jailed process for wasm has hung on a}
      - eval_time: 6m
        alertname: MayflyWasmChildMisbehaved
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, reason: misbehaved}
            exp_annotations: {summary: A jailed process for wasm on a did what no sound one does}
