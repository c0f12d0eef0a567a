# Alert rules for the metrics that mcp-watchdog writes to metrics_file. List this file under rule_files.
groups:
  - name: mcp-watchdog
    rules:
      # node_exporter goes on serving an abandoned file, so only its age shows that the watchdog has stopped.
      - alert: McpWatchdogNoTick
        expr: time() - mcp_watchdog_last_tick_timestamp_seconds > 300
        labels: { severity: critical }
        annotations:
          summary: "No tick for 5 minutes on {{ $labels.instance }}"
      - alert: McpWatchdogMetricsGone
        expr: max_over_time(mcp_watchdog_sessions[1d]) unless mcp_watchdog_sessions
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} no longer reports"
      - alert: McpWatchdogSessionDown
        expr: mcp_watchdog_session_fault == 1 unless ignoring (fault) mcp_watchdog_session_paused == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "[{{ $labels.session }}] {{ $labels.fault }} on {{ $labels.instance }}"
      - alert: McpWatchdogGaveUp
        expr: mcp_watchdog_session_gave_up == 1
        labels: { severity: critical }
        annotations:
          summary: "[{{ $labels.session }}] has spent its restart budget on {{ $labels.instance }}"
      - alert: McpWatchdogAlertsUndelivered
        expr: mcp_watchdog_undelivered_notices > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Alerts cannot be delivered from {{ $labels.instance }}"
      - alert: McpWatchdogSessionUnknown
        expr: mcp_watchdog_session_state{state="UNKNOWN"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "[{{ $labels.session }}] cannot be examined on {{ $labels.instance }}"
      - alert: McpWatchdogHostFault
        expr: mcp_watchdog_host_fault == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.fault }} on {{ $labels.instance }}"
