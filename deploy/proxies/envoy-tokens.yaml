# Envoy limits each API key's tokens, which are known only once the backend has answered. The backend gives their number in
# the header x-tokens-used. For a stream, have a filter put it in dynamic metadata, and use %DYNAMIC_METADATA(…)% below.
#
#     snug throttle create-plan --id tokens --max 90000 --window 60
#     snug key create --name envoy --access use --secret-only    # goes in place of SNUG_API_TOKEN below
#     envoy -c envoy-tokens.yaml
#
# Requests that are under way together all pass, and their debt then holds the key back until it is refilled. A request
# with no key is not limited, so the backend must refuse it. What envoy.yaml says of revoked and made-up keys holds here too.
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
                      typed_per_filter_config:
                        envoy.filters.http.ratelimit:
                          "@type": type.googleapis.com/envoy.extensions.filters.http.ratelimit.v3.RateLimitPerRoute
                          rate_limits:
                            # Before the request: is there anything left? This spends nothing.
                            - hits_addend: { number: 0 }
                              actions:
                                - request_headers: { header_name: x-api-key, descriptor_key: sha256(key) }
                            # After the response: charge what it used, into debt if need be. If the backend was reached, but
                            # the caller left or time ran out before it said, charge 4096. Make that the most a call can use.
                            - apply_on_stream_done: true
                              hits_addend:
                                format: >-
                                  %COALESCE({"operators": [{"command": "RESP", "param": "x-tokens-used"},
                                  {"command": "CEL", "param": "response.flags != 0 && has(upstream.local_address) ? 4096 : null"}]})%
                              actions:
                                - request_headers: { header_name: x-api-key, descriptor_key: sha256(key) }
                                - generic_key: { descriptor_key: snug_force, descriptor_value: "true" }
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
                      domain: tokens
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
