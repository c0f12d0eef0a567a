rule_files: [../../config/prometheus-rules.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'mcp_watchdog_last_tick_timestamp_seconds{instance="a"}', values: "0+60x5 300x20" }
      - { series: 'mcp_watchdog_sessions{instance="a"}', values: "2x5 stale" }
      - { series: 'mcp_watchdog_session_fault{instance="a",session="cc",fault="PLUGIN_DEAD"}', values: "1x20" }
      - { series: 'mcp_watchdog_session_paused{instance="a",session="cc"}', values: "1x5 0x15" }
    alert_rule_test:
      - { eval_time: 10m, alertname: McpWatchdogNoTick }
      - eval_time: 11m
        alertname: McpWatchdogNoTick
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations: { summary: No tick for 5 minutes on a }
      - eval_time: 12m
        alertname: McpWatchdogMetricsGone
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations: { summary: a no longer reports }
      - { eval_time: 5m, alertname: McpWatchdogSessionDown }
      - eval_time: 9m
        alertname: McpWatchdogSessionDown
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, session: cc, fault: PLUGIN_DEAD }
            exp_annotations: { summary: "[cc] PLUGIN_DEAD on a" }
