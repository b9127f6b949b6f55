# Alert rules for lastcall. None fires for an interruption that goes well, as those are routine.
groups:
  - name: lastcall
    rules:
      # The delay outlasts the time for which service discovery still lists an instance that has ended.
      - alert: LastcallDown
        expr: up{job="lastcall"} == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer, and may get no warning before it ends"

      - alert: LastcallBlind
        expr: time() - lastcall_source_last_success_timestamp_seconds{source=~"spot|scale-in"} > 60 and lastcall_source_healthy == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot see {{ $labels.source }} notices"

      - alert: LastcallSourceFailing
        expr: lastcall_source_healthy{source=~"rebalance|maintenance"} == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot see {{ $labels.source }} notices"

      # These two have no delay, and hold after the host has gone, as there may be only one scrape to go by.
      - alert: LastcallDrainIncomplete
        expr: increase(lastcall_outcomes_total{outcome="incomplete"}[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Work remained on {{ $labels.instance }}, or a step of its drain failed"

      - alert: LastcallDrainForced
        expr: increase(lastcall_outcomes_total{outcome="forced"}[15m]) > 0
        labels:
          severity: info
        annotations:
          summary: "Work on {{ $labels.instance }} had to be stopped by force"

      - alert: LastcallStuck
        expr: lastcall_phase{phase=~"draining|resuming"} == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has been {{ $labels.phase }} for an hour"

      - alert: LastcallConfigSkipped
        expr: lastcall_config_errors > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} skipped part of its configuration; run lastcall config"

      # LastcallBlind, LastcallSourceFailing, LastcallConfigSkipped and the next rule cover the other reasons.
      - alert: LastcallUnprotected
        expr: lastcall_unprotected{reason!~"metadata|config-skipped|observe-only"} == 1
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is not protected ({{ $labels.reason }}); run lastcall status"

      - alert: LastcallObserveOnly
        expr: lastcall_unprotected{reason="observe-only"} == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} only observes, and drains nothing"

      - alert: LastcallConfigStale
        expr: lastcall_config_stale == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} runs other settings than its files have; run lastcall reload"

      - alert: LastcallDegraded
        expr: lastcall_warnings > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has a fault of its own; run lastcall status"
