# Two machines may each have a run of one name and id, so every summary names the instance.
groups:
  - name: watchrun
    rules:
      - alert: WatchrunStalled
        expr: >
          watchrun_run_state{state="stalled"} == 1
          and ignoring (state) watchrun_run_actionable == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.name }} on {{ $labels.instance }} has stalled; see `watchrun why {{ $labels.id }}`"

      - alert: WatchrunMayBeStalled
        expr: >
          watchrun_run_attention{reason="stalled"} == 1
          unless ignoring (reason) watchrun_run_actionable == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} on {{ $labels.instance }} looks stalled; see `watchrun why {{ $labels.id }}`"

      - alert: WatchrunNeedsAPerson
        expr: watchrun_run_attention{reason!~"stalled|undecided"} == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} on {{ $labels.instance }}: {{ $labels.reason }}"

      # The last two keep silence from passing for health.
      - alert: WatchrunVerdictUnknown
        expr: >
          watchrun_run_state{state="unknown"} == 1
          and ignoring (state) watchrun_run_live == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "watchrun cannot tell whether {{ $labels.name }} on {{ $labels.instance }} makes progress"

      - alert: WatchrunDashboardDown
        expr: up{job="watchrun"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} does not answer, so no run there is being reported"
