# Each rule keeps the namespace, by which alerts are routed. The chart narrows each selector's to that of its release.
groups:
  - name: snug
    rules:
      - alert: SnugLimiterNotDeciding
        expr: sum by (namespace) (rate(snug_rate_limit_errors_total{namespace=~".*"}[5m])) > 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The platform limiter cannot decide, so requests pass unmetered or get a 503."
      - alert: SnugEnvoyNotLimiting
        expr: sum by (namespace, code) (rate(snug_rpc_failures_total{method="RateLimitService/ShouldRateLimit", namespace=~".*"}[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Envoy's calls fail with {{ $labels.code }}, so its requests pass unlimited. Has its token expired?"
      - alert: SnugStoreFailing
        expr: sum by (namespace, store) (rate(snug_store_errors_total{namespace=~".*"}[5m])) > 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Calls to {{ $labels.store }} are failing."
      - alert: SnugServerErrors
        expr: >-
          sum by (namespace) (rate(snug_http_duration_seconds_count{status="5xx", namespace=~".*"}[5m]))
          / sum by (namespace) (rate(snug_http_duration_seconds_count{namespace=~".*"}[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Over 1% of REST requests fail."
      - alert: SnugShedding
        expr: sum by (namespace, listener) (rate(snug_requests_shed_total{namespace=~".*"}[5m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.listener }} listener is shedding load; add replicas."
      - alert: SnugChecksSlow
        expr: >-
          histogram_quantile(0.99, sum by (namespace, le)
          (rate(snug_rpc_duration_seconds_bucket{method="ThrottleService/Check", namespace=~".*"}[5m]))) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "One check in a hundred takes over 100 ms."
      - alert: SnugLedgerBehind
        expr: max by (namespace) (snug_queue_depth{queue="ledger", namespace=~".*"}) > 25000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The meter's queue is over half full; PostgreSQL is not keeping up."
      - alert: SnugWebhookFailing
        expr: sum by (namespace) (rate(snug_webhook_failures_total{namespace=~".*"}[30m])) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Posts to the webhook have been failing for an hour."
      - alert: SnugWebhookGivenUp
        expr: max by (namespace) (snug_webhook_messages_given_up{namespace=~".*"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} webhook messages were given up. Mend the receiver, and run `snug meter resend-webhooks`."
