# Envoy asks Throttle about each request: by its x-api-key header, or by its address if it has none. Create the plan,
# and put an API key of its owner's in place of SNUG_API_TOKEN below:
#
#     snug throttle create-plan --id api --max 100 --window 90
#     snug key create --name envoy --access use --secret-only
#     envoy -c envoy.yaml
#
# If that is revoked or expires, every request passes, Snug logs a warning, and the alert
# SnugEnvoyNotLimiting fires.
#
# Nothing here checks that an x-api-key is real, and a made-up one gets a bucket of its own. So refuse unknown keys, in the
# backend or in a filter before this one. To give a key limits of its own:
#
#     snug throttle set-override --plan api --max 1000 --window 90 \
#       --subject "key:$(printf %s "$KEY" | sha256sum | cut -c -64)"
static_resources:
  listeners:
    - address: { socket_address: { address: 127.0.0.1, port_value: 8080 } }
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: api
                use_remote_address: true
                route_config:
                  virtual_hosts:
                    - name: api
                      domains: ["*"]
                      routes: [{ match: { prefix: / }, route: { cluster: backend } }]
                      # WSGI and CGI would read these as x-api-key.
                      request_headers_to_remove: [x_api_key, x_api-key, x-api_key]
                      # A request fits only one of these. With two, the one that allows would spend while the other denies.
                      rate_limits:
                        - actions: [{ request_headers: { header_name: x-api-key, descriptor_key: sha256(key) } }]
                        - actions:
                            # This can name a stricter plan.
                            - header_value_match:
                                descriptor_key: plan
                                descriptor_value: api
                                headers: [{ name: x-api-key, present_match: false }]
                            - remote_address: {}
                http_filters:
                  # Only the first of several keys would be limited, and the backend might read another.
                  - name: envoy.filters.http.lua
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                      default_source_code:
                        inline_string: |
                          function envoy_on_request(request)
                            if request:headers():getNumValues("x-api-key") > 1 then
                              request:respond({ [":status"] = "400" }, "send one x-api-key")
                            end
                          end
                  - name: envoy.filters.http.ratelimit
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimit
                      domain: api
                      timeout: 0.25s
                      failure_mode_deny: false
                      rate_limit_service:
                        transport_api_version: V3
                        grpc_service:
                          envoy_grpc: { cluster_name: snug }
                          initial_metadata: [{ key: authorization, value: Bearer SNUG_API_TOKEN }]
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: snug
      type: STRICT_DNS
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: { http2_protocol_options: {} }
      load_assignment:
        cluster_name: snug
        endpoints:
          - lb_endpoints: [{ endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 50051 } } } }]
    - name: backend
      type: STRICT_DNS
      load_assignment:
        cluster_name: backend
        endpoints:
          - lb_endpoints: [{ endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 3000 } } } }]
