---
# Alerts on metrics.prom, for a run every night. The metrics change once a run, so no rule needs a long `for`.
groups:
  - name: poolkeeper
    rules:
      - alert: PoolkeeperMetricsMissing
        expr: absent(poolkeeper_last_run_timestamp_seconds)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: There are no poolkeeper metrics, so no other of these alerts can fire.

      - alert: PoolkeeperNoRecentSuccess
        expr: time() - poolkeeper_last_success_timestamp_seconds > 36 * 3600
        labels:
          severity: warning
        annotations:
          summary: No run has succeeded for 36 hours.

      - alert: PoolkeeperBrakeTripped
        expr: poolkeeper_brakes > 0
        labels:
          severity: critical
        annotations:
          summary: So much of the pool looks like {{ $labels.kind }} that none was cleared. Something else is wrong.

      - alert: PoolkeeperClearingFailed
        expr: poolkeeper_leaks{outcome="failed"} > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} could not be cleared."

      - alert: PoolkeeperLeaksHeldBack
        expr: poolkeeper_leaks{outcome="held_back"} > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} wait for a person's consent."

      - alert: PoolkeeperHostsNotChecked
        expr: >-
          sum without (status) (poolkeeper_hosts{status=~"unreachable|failed|unsupported"})
          / sum without (status) (poolkeeper_hosts{status!="no_htcondor"}) > 0.05
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the hosts were not checked."

      - alert: PoolkeeperUnknownForTwoNights
        expr: poolkeeper_findings{verdict="unknown"} > 0
        for: 25h
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} could not be told, and must not be taken for clean."

      - alert: PoolkeeperCoresStillLost
        expr: sum without (kind) (poolkeeper_lost_cores - poolkeeper_regained_cores) >= 16
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} cores are still held by leaks."

      - alert: PoolkeeperAdvice
        expr: poolkeeper_findings{verdict="advice"} > 0
        labels:
          severity: info
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} need a person."
