rule_files:
  - ../../samples/prometheus/alerts.yml

tests:
  - name: a confident stall fires after a minute, and a doubtful one never
    interval: 1m
    input_series:
      - {series: 'watchrun_run_state{name="a",id="1",state="stalled"}', values: 1x5}
      - {series: 'watchrun_run_confidence_ratio{name="a",id="1"}', values: 0.9x5}
      - {series: 'watchrun_run_attention{name="a",id="1",reason="stalled"}', values: 1x5}
      - {series: 'watchrun_run_state{name="b",id="2",state="stalled"}', values: 1x5}
      - {series: 'watchrun_run_confidence_ratio{name="b",id="2"}', values: 0.6x5}
      - {series: 'watchrun_run_state{name="c",id="3",state="stalled"}', values: 0x5}
      - {series: 'watchrun_run_confidence_ratio{name="c",id="3"}', values: 1x5}
    alert_rule_test:
      - {alertname: WatchrunStalled, eval_time: 30s, exp_alerts: []}
      - {alertname: WatchrunNeedsAPerson, eval_time: 2m, exp_alerts: []}
      - alertname: WatchrunStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {name: a, id: "1", state: stalled, severity: critical}
            exp_annotations: {summary: "a has stalled; see `watchrun why 1`"}

  - name: a prompt, a long unknown and a dead server each fire
    interval: 1m
    input_series:
      - {series: 'watchrun_run_attention{name="a",id="1",reason="needs input"}', values: 1x20}
      - {series: 'watchrun_run_state{name="b",id="2",state="unknown"}', values: 1x20}
      - {series: 'watchrun_run_live{name="b",id="2"}', values: 1x20}
      - {series: 'watchrun_run_state{name="lost",id="3",state="unknown"}', values: 1x20}
      - {series: 'watchrun_run_live{name="lost",id="3"}', values: 0x20}
      - {series: 'up{job="watchrun",instance="box"}', values: 0x20}
    alert_rule_test:
      - alertname: WatchrunNeedsAPerson
        eval_time: 2m
        exp_alerts:
          - exp_labels: {name: a, id: "1", reason: needs input, severity: warning}
            exp_annotations: {summary: "a: needs input"}
      - alertname: WatchrunVerdictUnknown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {name: b, id: "2", state: unknown, severity: warning}
            exp_annotations: {summary: watchrun cannot tell whether b makes progress}
      - alertname: WatchrunDashboardDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: watchrun, instance: box, severity: warning}
            exp_annotations: {summary: "box does not answer, so no run there is being reported"}
