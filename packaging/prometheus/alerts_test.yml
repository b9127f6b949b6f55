# For promtool test rules. A check with no exp_alerts expects none.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: an agent that is down, unlike an instance that has just ended
    interval: 1m
    input_series:
      - series: 'up{job="lastcall", instance="a"}'
        values: 1 0x20
      - series: 'up{job="lastcall", instance="b"}'
        values: 1 0x5 stale
      - series: 'up{job="node", instance="a"}'
        values: 0x20
    alert_rule_test:
      - alertname: LastcallDown
        eval_time: 10m
      - alertname: LastcallDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: a, job: lastcall, severity: critical}
            exp_annotations:
              summary: a does not answer, and may get no warning before it ends

  - name: blindness, unlike lost polls or a slow clock
    interval: 1m
    input_series:
      - series: 'lastcall_source_last_success_timestamp_seconds{instance="a", source="spot"}'
        values: 0 60 120x10
      - series: 'lastcall_source_healthy{instance="a", source="spot"}'
        values: 1x2 0x10
      - series: 'lastcall_source_last_success_timestamp_seconds{instance="b", source="spot"}'
        values: 0+60x13
      - series: 'lastcall_source_healthy{instance="b", source="spot"}'
        values: 0x13
      - series: 'lastcall_source_last_success_timestamp_seconds{instance="c", source="spot"}'
        values: -300+60x13
      - series: 'lastcall_source_healthy{instance="c", source="spot"}'
        values: 1x13
    alert_rule_test:
      - alertname: LastcallBlind
        eval_time: 3m
      - alertname: LastcallBlind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, source: spot, severity: critical}
            exp_annotations:
              summary: a cannot see spot notices

  - name: an advisory source that keeps failing
    interval: 1m
    input_series:
      - series: 'lastcall_source_healthy{instance="a", source="maintenance"}'
        values: 1 0x20
      - series: 'lastcall_source_healthy{instance="a", source="rebalance"}'
        values: 1 0x5 1x15
    alert_rule_test:
      - alertname: LastcallSourceFailing
        eval_time: 15m
      - alertname: LastcallSourceFailing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {instance: a, source: maintenance, severity: warning}
            exp_annotations:
              summary: a cannot see maintenance notices

  - name: bad outcomes, scraped once before the host ended
    interval: 1m
    input_series:
      - series: 'lastcall_outcomes_total{instance="a", outcome="incomplete"}'
        values: 0x4 1 stale
      - series: 'lastcall_outcomes_total{instance="a", outcome="forced"}'
        values: 0x4 1 stale
      - series: 'lastcall_outcomes_total{instance="a", outcome="clean"}'
        values: 0x4 1 stale
    alert_rule_test:
      - alertname: LastcallDrainIncomplete
        eval_time: 4m
      - alertname: LastcallDrainIncomplete
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, outcome: incomplete, severity: warning}
            exp_annotations:
              summary: Work remained on a, or a step of its drain failed
      - alertname: LastcallDrainForced
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, outcome: forced, severity: info}
            exp_annotations:
              summary: Work on a had to be stopped by force
      - alertname: LastcallDrainIncomplete
        eval_time: 25m

  - name: a drain with no end, unlike a host that is kept drained
    interval: 1m
    input_series:
      - series: 'lastcall_phase{instance="a", phase="draining"}'
        values: 0 1x70
      - series: 'lastcall_phase{instance="b", phase="drained"}'
        values: 1x70
    alert_rule_test:
      - alertname: LastcallStuck
        eval_time: 59m
      - alertname: LastcallStuck
        eval_time: 62m
        exp_alerts:
          - exp_labels: {instance: a, phase: draining, severity: warning}
            exp_annotations:
              summary: a has been draining for an hour

  - name: faults of the agent's own
    interval: 1m
    input_series:
      - series: 'lastcall_config_errors{instance="a"}'
        values: 2x20
      - series: 'lastcall_config_errors{instance="b"}'
        values: 0x20
      - series: 'lastcall_warnings{instance="a"}'
        values: 1x20
      - series: 'lastcall_warnings{instance="b"}'
        values: 1x3 0x17
    alert_rule_test:
      - alertname: LastcallConfigSkipped
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: a skipped part of its configuration; run lastcall config
      - alertname: LastcallDegraded
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: a has a fault of its own; run lastcall status

  - name: hosts that are not protected
    interval: 1m
    input_series:
      - series: 'lastcall_unprotected{instance="a", reason="no-lifecycle-hook"}'
        values: 1x70
      - series: 'lastcall_unprotected{instance="b", reason="workload"}'
        values: 1x10 0x60
      - series: 'lastcall_unprotected{instance="c", reason="observe-only"}'
        values: 1x70
      - series: 'lastcall_config_stale{instance="a"}'
        values: 1x70
      - series: 'lastcall_config_stale{instance="b"}'
        values: 1x10 0x60
    alert_rule_test:
      - alertname: LastcallUnprotected
        eval_time: 21m
        exp_alerts:
          - exp_labels: {instance: a, reason: no-lifecycle-hook, severity: warning}
            exp_annotations:
              summary: a is not protected (no-lifecycle-hook); run lastcall status
      - alertname: LastcallObserveOnly
        eval_time: 61m
        exp_alerts:
          - exp_labels: {instance: c, reason: observe-only, severity: info}
            exp_annotations:
              summary: c only observes, and drains nothing
      - alertname: LastcallConfigStale
        eval_time: 61m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: a runs other settings than its files have; run lastcall reload
