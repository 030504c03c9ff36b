# promtool test rules monitoring/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: one node down is a warning, and all down is one critical alert
    interval: 1m
    input_series:
      - { series: 'up{job="glassmq", instance="a"}', values: 1x4 0x20 }
      - { series: 'up{job="glassmq", instance="b"}', values: 1x14 0x10 }
    promql_expr_test:
      - { expr: 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 4m, exp_samples: [] }
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{alertname="GlassMQNodeDown", instance="a"}', value: 1 }]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{alertname="GlassMQDown"}', value: 1 }]

  - name: with no target at all, it is down
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{alertname="GlassMQDown"}', value: 1 }]

  - name: a node's lasting troubles fire, and a short one or a shutdown does not
    interval: 1m
    input_series:
      - { series: 'up{job="glassmq", instance="a"}', values: 1x20 }
      - { series: 'glassmq_refusals_total{job="glassmq", instance="a", reason="overloaded"}', values: 0+5x20 }
      - { series: 'glassmq_refusals_total{job="glassmq", instance="a", reason="shutting_down"}', values: 0+5x20 }
      - { series: 'glassmq_refusals_total{job="glassmq", instance="a", reason="internal"}', values: 0x18 9x2 }
      - { series: 'glassmq_upkeep_lag_seconds{job="glassmq", instance="a", task="retention"}', values: 0+60x20 }
      - { series: 'glassmq_upkeep_lag_seconds{job="glassmq", instance="a", task="timers"}', values: 2x20 }
      - { series: 'glassmq_upkeep_lag_seconds{job="glassmq", instance="a", task="consumers"}', values: 0+60x20 }
      - { series: 'glassmq_upkeep_lag_seconds{job="glassmq", instance="a", task="attendance"}', values: 0+60x20 }
      - { series: 'glassmq_clock_skew_seconds{job="glassmq", instance="a"}', values: -8x20 }
      - series: glassmq_http_request_duration_seconds_bucket{job="glassmq", method="POST", route="/api/v1/topics/:topic/messages", le="1"}
        values: 0+90x20
      - series: glassmq_http_request_duration_seconds_bucket{job="glassmq", method="POST", route="/api/v1/topics/:topic/messages", le="2.5"}
        values: 0+100x20
      - series: glassmq_http_request_duration_seconds_bucket{job="glassmq", method="POST", route="/api/v1/topics/:topic/messages", le="+Inf"}
        values: 0+100x20
    promql_expr_test:
      - expr: count by (alertname, reason, task) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="GlassMQRefusingWork", reason="overloaded"}', value: 1 }
          - { labels: '{alertname="GlassMQUpkeepBehind", task="retention"}', value: 1 }
          - { labels: '{alertname="GlassMQUpkeepBehind", task="consumers"}', value: 1 }
          - { labels: '{alertname="GlassMQClockSkew"}', value: 1 }
          - { labels: '{alertname="GlassMQSlowPublishes"}', value: 1 }

  - name: a backlog that two nodes report is counted once
    interval: 1m
    input_series:
      - { series: 'glassmq_backlog{job="glassmq", instance="a", topic="orders", group="small"}', values: 6000x10 }
      - { series: 'glassmq_backlog{job="glassmq", instance="b", topic="orders", group="small"}', values: 6000x10 }
      - { series: 'glassmq_backlog{job="glassmq", instance="a", topic="orders", group="large"}', values: 12000x10 }
      - { series: 'glassmq_backlog{job="glassmq", instance="b", topic="orders", group="large"}', values: 12000x10 }
    alert_rule_test:
      - alertname: GlassMQBacklog
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, job: glassmq, topic: orders, group: large }
            exp_annotations: { summary: orders / large has a backlog of 12k. }

  - name: the failure rate adds nodes up, outlasts a restart, and needs enough attempts
    interval: 1m
    input_series:
      - series: glassmq_attempts_total{job="glassmq", instance="a", topic="orders", group="stock", outcome="succeeded"}
        values: 100+30x7 30+30x2
      - series: glassmq_attempts_total{job="glassmq", instance="b", topic="orders", group="stock", outcome="failed"}
        values: 100+10x10
      - series: glassmq_attempts_total{job="glassmq", instance="b", topic="orders", group="quiet", outcome="expired"}
        values: 0+1x10
    alert_rule_test:
      - alertname: GlassMQFailureRate
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, job: glassmq, topic: orders, group: stock }
            exp_annotations: { summary: 25% of the attempts of orders / stock fail. }

  - name: waiting work fires unless the group is paused, and deaths and drops fire at once
    interval: 1m
    input_series:
      - { series: 'up{job="glassmq", instance="a"}', values: 1x10 }
      - { series: 'glassmq_paused{job="glassmq", topic="orders", group="left"}', values: 0x10 }
      - { series: 'glassmq_consumers{job="glassmq", topic="orders", group="left"}', values: 0x10 }
      - { series: 'glassmq_deliveries{job="glassmq", topic="orders", group="left", state="pending"}', values: 3x10 }
      - { series: 'glassmq_deliveries{job="glassmq", topic="orders", group="left", state="processing"}', values: 0x10 }
      - { series: 'glassmq_oldest_pending_seconds{job="glassmq", topic="orders", group="left"}', values: 900x10 }
      - { series: 'glassmq_recent_dead_letters{job="glassmq", topic="orders", group="left"}', values: 0x9 1 }
      - { series: 'glassmq_paused{job="glassmq", topic="orders", group="paused"}', values: 1x10 }
      - { series: 'glassmq_consumers{job="glassmq", topic="orders", group="paused"}', values: 0x10 }
      - { series: 'glassmq_deliveries{job="glassmq", topic="orders", group="paused", state="pending"}', values: 3x10 }
      - {
          series: 'glassmq_deliveries{job="glassmq", topic="orders", group="paused", state="processing"}',
          values: 0x10,
        }
      - { series: 'glassmq_oldest_pending_seconds{job="glassmq", topic="orders", group="paused"}', values: 900x10 }
      - { series: 'glassmq_messages_dropped_total{job="glassmq", topic="orders"}', values: 0x9 1 }
    promql_expr_test:
      - expr: count by (alertname, group) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="GlassMQNoConsumer", group="left"}', value: 1 }
          - { labels: '{alertname="GlassMQOldestWait", group="left"}', value: 1 }
          - { labels: '{alertname="GlassMQDeadLetters", group="left"}', value: 1 }
          - { labels: '{alertname="GlassMQDroppedMessages"}', value: 1 }
