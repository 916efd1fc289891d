rule_files:
  - ../../samples/prometheus/alerts.yml

tests:
  - name: a proven stall is critical after a minute, and a suspected one a warning after five
    interval: 1m
    input_series:
      - {series: 'watchrun_run_state{instance="box",name="a",id="1",state="stalled"}', values: 1x9}
      - {series: 'watchrun_run_actionable{instance="box",name="a",id="1"}', values: 1x9}
      - {series: 'watchrun_run_attention{instance="box",name="a",id="1",reason="stalled"}', values: 1x9}
      - {series: 'watchrun_run_state{instance="box",name="b",id="2",state="stalled"}', values: 1x9}
      - {series: 'watchrun_run_actionable{instance="box",name="b",id="2"}', values: 0x9}
      - {series: 'watchrun_run_attention{instance="box",name="b",id="2",reason="stalled"}', values: 1x9}
      - {series: 'watchrun_run_state{instance="box",name="c",id="3",state="stalled"}', values: 0x9}
      - {series: 'watchrun_run_actionable{instance="box",name="c",id="3"}', values: 0x9}
    alert_rule_test:
      - {alertname: WatchrunStalled, eval_time: 30s, exp_alerts: []}
      - {alertname: WatchrunMayBeStalled, eval_time: 4m, exp_alerts: []}
      - {alertname: WatchrunNeedsAPerson, eval_time: 6m, exp_alerts: []}
      - alertname: WatchrunStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: box, name: a, id: "1", state: stalled, severity: critical}
            exp_annotations: {summary: "a on box has stalled; see `watchrun why 1`"}
      - alertname: WatchrunMayBeStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: box, name: b, id: "2", reason: stalled, severity: warning}
            exp_annotations: {summary: "b on box looks stalled; see `watchrun why 2`"}

  - name: a prompt, a long unknown and a dead server each fire once
    interval: 1m
    input_series:
      - {series: 'watchrun_run_attention{instance="box",name="a",id="1",reason="needs input"}', values: 1x20}
      - {series: 'watchrun_run_state{instance="box",name="b",id="2",state="unknown"}', values: 1x20}
      - {series: 'watchrun_run_live{instance="box",name="b",id="2"}', values: 1x20}
      - {series: 'watchrun_run_attention{instance="box",name="b",id="2",reason="undecided"}', values: 1x20}
      - {series: 'watchrun_run_state{instance="box",name="lost",id="3",state="unknown"}', values: 1x20}
      - {series: 'watchrun_run_live{instance="box",name="lost",id="3"}', values: 0x20}
      - {series: 'up{job="watchrun",instance="other"}', values: 0x20}
    alert_rule_test:
      - alertname: WatchrunNeedsAPerson
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: box, name: a, id: "1", reason: needs input, severity: warning}
            exp_annotations: {summary: "a on box: needs input"}
      - alertname: WatchrunVerdictUnknown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: box, name: b, id: "2", state: unknown, severity: warning}
            exp_annotations: {summary: watchrun cannot tell whether b on box makes progress}
      - alertname: WatchrunDashboardDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: watchrun, instance: other, severity: warning}
            exp_annotations: {summary: "other does not answer, so no run there is being reported"}
