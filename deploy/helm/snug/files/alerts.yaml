groups:
  - name: snug
    rules:
      - alert: SnugLimiterNotDeciding
        expr: sum(rate(snug_rate_limit_errors_total[5m])) > 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The platform limiter cannot decide, so requests pass unmetered or get a 503."
      - alert: SnugEnvoyNotLimiting
        expr: sum by (code) (rate(snug_rpc_failures_total{method="RateLimitService/ShouldRateLimit"}[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Envoy's calls fail with {{ $labels.code }}, so its requests pass unlimited. Has its token expired?"
      - alert: SnugStoreFailing
        expr: sum by (store) (rate(snug_store_errors_total[5m])) > 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Calls to {{ $labels.store }} are failing."
      - alert: SnugServerErrors
        expr: sum(rate(snug_http_duration_seconds_count{status="5xx"}[5m])) / sum(rate(snug_http_duration_seconds_count[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Over 1% of REST requests fail."
      - alert: SnugShedding
        expr: sum by (listener) (rate(snug_requests_shed_total[5m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.listener }} listener is shedding load; add replicas."
      - alert: SnugChecksSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(snug_rpc_duration_seconds_bucket{method="ThrottleService/Check"}[5m]))) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "One check in a hundred takes over 100 ms."
      - alert: SnugLedgerBehind
        expr: max(snug_queue_depth{queue="ledger"}) > 25000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The meter's queue is over half full; PostgreSQL is not keeping up."
