apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: parley
spec:
  groups:
  - name: parley
    rules:
    - alert: ParleyDown
      expr: absent(parley_database_up)
      for: 2m
      labels: {severity: critical}
      annotations: {summary: "No replica can be scraped. While none is ready, no namespace in the cluster finishes deleting."}
    - alert: ParleyDatabaseUnavailable
      expr: parley_database_up == 0
      for: 1m
      labels: {severity: critical}
      annotations: {summary: "{{ $labels.pod }} cannot use Postgres. Its log gives the cause."}
    - alert: ParleyNoLeader
      expr: absent(parley_pending_messages) and on () count(parley_database_up)
      for: 2m
      labels: {severity: critical}
      annotations: {summary: "No replica leads, so objects are not acted on. Check the Lease parley."}
    - alert: ParleyQueueStalled
      expr: max(parley_oldest_pending_age_seconds) > 900
      for: 5m
      labels: {severity: warning}
      annotations: {summary: "A message has been pending for over 15 minutes. Look at the queues' Busy conditions."}
    - alert: ParleyTurnsFailing
      expr: |
        sum(rate(parley_turn_duration_seconds_count{outcome!~"Answered|TurnStopped|LeftInSource"}[10m]))
          / sum(rate(parley_turn_duration_seconds_count[10m])) > 0.1
      for: 10m
      labels: {severity: warning}
      annotations: {summary: "Over a tenth of turns fail. Each queue's status.lastTurn says why."}
    - alert: ParleyCommitsSlow
      expr: histogram_quantile(0.99, sum by (le) (rate(parley_commit_duration_seconds_bucket[5m]))) > 0.5
      for: 10m
      labels: {severity: warning}
      annotations: {summary: "Commits take over half a second. Check the load on Postgres."}
    - alert: ParleyChatErrors
      expr: |
        sum(rate(parley_chat_request_duration_seconds_count{code=~"5.."}[5m]))
          / sum(rate(parley_chat_request_duration_seconds_count[5m])) > 0.05
      for: 5m
      labels: {severity: warning}
      annotations: {summary: "Over 5% of chat API requests fail. Check Postgres and the API server."}
    - alert: ParleyNoticesStuck
      expr: max(parley_notice_backlog) > 0
      for: 30m
      labels: {severity: warning}
      annotations: {summary: "Notices have been waiting for half an hour. Check the lifecycle sink."}
