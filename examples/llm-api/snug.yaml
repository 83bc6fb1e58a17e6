packages:
  - id: free
    credits: [{metric: spend, units: 1}]
    waive_usage: true  # stops when the credit is spent
    features: {small: true}
  - id: pro
    fee: 20
    credits: [{metric: spend, units: 2}]
    tier: pro
    features: {small: true, large: true}
plans:
  - id: llm
    customer_prefix: ""  # a subject is a customer, whose package picks the tier
    limits: {name: tokens, max_requests: 20000, window_seconds: 60}
    extra_limits:
      # The client renews a slot while its call streams, so this only frees those of a process that has died.
      - {name: streams, algorithm: concurrency, max_requests: 1, window_seconds: 30}
    tiers:
      pro:
        limits: {name: tokens, max_requests: 100000, window_seconds: 60}
        extra_limits: [{name: streams, algorithm: concurrency, max_requests: 2, window_seconds: 30}]
    max_cost: 20000
    refund_window_seconds: 600  # longer than the slowest call
metrics:
  - name: llm.tokens
    dimensions: [model, kind, service, prompt]
    delegates_only: true
    price:  # steep, so that a few calls show on a statement; `snug meter import-prices` writes real ones
      rules:
        - {when: {model: small}, per_unit: 0.001}
        - {when: {model: large}, per_unit: 0.01}
        - {when: {model: large, kind: cache_read}, per_unit: 0.00125}
        - {when: {model: large, kind: output}, per_unit: 0.05}
  - name: spend
    sources: {metrics: [llm.tokens], measure: cost}
    wallet: true
    delegates_only: true
    quota:
      window: billing_cycle
      hard_limit: 0  # with no package, nothing
      tiers: {pro: {hard_limit: 40}}  # what a customer can owe beyond its credit
