# Snug's platform limiter in front of any API, for Traefik's file provider:
#
#     traefik --entrypoints.web.address=127.0.0.1:8080 --providers.file.filename=traefik.yaml
#
# Start Snug with RATE_LIMIT_TRUSTED_PROXIES set to Traefik's address, so that anonymous callers are told apart.
http:
  routers:
    api:
      rule: PathPrefix(`/`)
      middlewares: [snug]
      service: backend

  middlewares:
    snug:
      forwardAuth:
        address: http://127.0.0.1:4000/api/v1/rate-limits/authorize
        # Traefik adds X-Forwarded-Uri and X-Forwarded-For. Of the client's own headers, Snug gets only this one.
        authRequestHeaders: [Authorization]
        trustForwardHeader: false

  services:
    backend:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
