# Snug's platform limiter in front of any API, for Traefik's file provider:
#
#     traefik --entrypoints.web.address=127.0.0.1:8080 --providers.file.filename=deploy/proxies/traefik.yaml
#
# Run it from another directory, or rename this file: Traefik takes ./traefik.yaml for its static configuration.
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
        # Traefik sets X-Forwarded-Method, -Uri and -For. Of the client's own headers, Snug gets only these.
        authRequestHeaders: [Authorization, Access-Control-Request-Method]
        trustForwardHeader: false

  services:
    backend:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
