# Alert rules for Prometheus. docs/monitoring.md explains them. The scrape job must be named "glassmq".
# Gauges about groups are the same on every node, so they are combined with max. Counters are summed.
groups:
  - name: glassmq-nodes
    rules:
      - alert: GlassMQDown
        expr: max(up{job="glassmq"}) == 0 or absent(up{job="glassmq"})
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No GlassMQ node answers.
          description: Every node is down, the database is, or the token is refused. Ask a node for /readyz.
      - alert: GlassMQNodeDown
        expr: up{job="glassmq"} == 0 and on (job) max by (job) (up{job="glassmq"}) == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The GlassMQ node {{ $labels.instance }} does not answer."
      - alert: GlassMQRefusingWork
        expr: sum by (job, reason) (rate(glassmq_refusals_total{reason!="shutting_down"}[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "GlassMQ keeps refusing work: {{ $labels.reason }}."
          description: The console's Admin → Health page has the cause.
      - alert: GlassMQSlowPublishes
        expr: >-
          histogram_quantile(0.99, sum by (job, le) (rate(
          glassmq_http_request_duration_seconds_bucket{method="POST", route="/api/v1/topics/:topic/messages"}[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One publish in a hundred takes more than a second.
      - alert: GlassMQUpkeepBehind
        expr: glassmq_upkeep_lag_seconds{task!="attendance"} > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The task {{ $labels.task }} is behind or failing on {{ $labels.instance }}."
      - alert: GlassMQClockSkew
        expr: abs(glassmq_clock_skew_seconds) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The clock of {{ $labels.instance }} differs from the database's."

  - name: glassmq-groups
    rules:
      # The gauge also shows a death that came before a node's or a group's first scrape, which a counter does not.
      - alert: GlassMQDeadLetters
        expr: max by (job, topic, group) (glassmq_recent_dead_letters) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.topic }} / {{ $labels.group }} has new dead letters."
      - alert: GlassMQBacklog
        expr: max by (job, topic, group) (glassmq_backlog) >= 10000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.topic }} / {{ $labels.group }} has a backlog of {{ $value | humanize }}."
      - alert: GlassMQOldestWait
        expr: >-
          max by (job, topic, group) (glassmq_oldest_pending_seconds) >= 600
          unless max by (job, topic, group) (glassmq_paused) == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "A delivery of {{ $labels.topic }} / {{ $labels.group }} has waited for {{ $value | humanizeDuration }}."
      - alert: GlassMQFailureRate
        expr: >-
          sum by (job, topic, group) (rate(glassmq_attempts_total{outcome!="succeeded"}[5m]))
          / sum by (job, topic, group) (rate(glassmq_attempts_total[5m])) >= 0.1
          and sum by (job, topic, group) (increase(glassmq_attempts_total[5m])) >= 20
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the attempts of {{ $labels.topic }} / {{ $labels.group }} fail."
      - alert: GlassMQNoConsumer
        expr: >-
          max by (job, topic, group) (glassmq_deliveries{state="pending"}) > 0
          and max by (job, topic, group) (glassmq_consumers) == 0
          and max by (job, topic, group) (glassmq_deliveries{state="processing"}) == 0
          and max by (job, topic, group) (glassmq_paused) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.topic }} / {{ $labels.group }} has work and no consumer."
      - alert: GlassMQDroppedMessages
        expr: sum by (job, topic) (increase(glassmq_messages_dropped_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "An exchange of {{ $labels.topic }} routes messages to no queue, and they are dropped."
