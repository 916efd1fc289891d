groups:
  - name: watchrun
    rules:
      - alert: WatchrunStalled
        expr: >
          watchrun_run_state{state="stalled"} == 1
          and ignoring (state) watchrun_run_confidence_ratio >= 0.8
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.name }} has stalled; see `watchrun why {{ $labels.id }}`"

      - alert: WatchrunNeedsAPerson
        expr: watchrun_run_attention{reason!="stalled"} == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }}: {{ $labels.reason }}"

      # The last two keep silence from passing for health.
      - alert: WatchrunVerdictUnknown
        expr: >
          watchrun_run_state{state="unknown"} == 1
          and ignoring (state) watchrun_run_live == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "watchrun cannot tell whether {{ $labels.name }} makes progress"

      - alert: WatchrunDashboardDown
        expr: up{job="watchrun"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} does not answer, so no run there is being reported"
