# The four parts on a Redis Cluster and PostgreSQL, for trying production's shape on one machine:
#
#     export SNUG_JWT_SECRET=$(openssl rand -hex 32)
#     docker compose -f deploy/compose.yaml up --build
name: snug

x-redis: &redis
  image: redis:7.4
  restart: unless-stopped
  command: [redis-server, --cluster-enabled, "yes", --appendonly, "yes", --maxmemory, 1gb, --maxmemory-policy, noeviction]
  healthcheck: { test: [CMD, redis-cli, ping], interval: 1s, retries: 30 }

x-part: &part
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  read_only: true

x-settings: &settings
  SNUG_JWT_SECRET: ${SNUG_JWT_SECRET:?set it to 32 or more random characters}
  SNUG_DATABASE_URL: postgres://snug:${POSTGRES_PASSWORD:-snug}@postgres/snug

x-limiter: &limiter
  <<: *part
  environment:
    <<: *settings
    SNUG_REDIS_URL: redis://redis-1,redis://redis-2,redis://redis-3
    SNUG_REDIS_CLUSTER: "true"
  depends_on:
    postgres: { condition: service_healthy }
    redis-cluster: { condition: service_completed_successfully }

services:
  gateway:
    <<: *part
    command: [serve, gateway]
    ports: ["127.0.0.1:4000:4000"]
    environment:
      SNUG_THROTTLE_URL: http://throttle:50051
      SNUG_PLATFORM_LIMITER_URL: http://platform-limiter:50051
      SNUG_METER_URL: http://meter:50051
    depends_on: [throttle, platform-limiter, meter]
  throttle: { <<: *limiter, command: [serve, throttle] }
  platform-limiter: { <<: *limiter, command: [serve, platform-limiter] }
  meter:
    <<: *part
    command: [serve, meter]
    environment: *settings
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment: { POSTGRES_USER: snug, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:-snug}" }
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, snug], interval: 1s, retries: 60 }

  # A cluster remembers its nodes by address, so the addresses are fixed.
  redis-1: { <<: *redis, volumes: ["redis-1:/data"], networks: { default: { ipv4_address: 172.29.0.11 } } }
  redis-2: { <<: *redis, volumes: ["redis-2:/data"], networks: { default: { ipv4_address: 172.29.0.12 } } }
  redis-3: { <<: *redis, volumes: ["redis-3:/data"], networks: { default: { ipv4_address: 172.29.0.13 } } }
  redis-cluster:
    image: redis:7.4
    command:
      - sh
      - -c
      - >-
        redis-cli -h redis-1 cluster info | grep -q cluster_slots_assigned:16384 ||
        redis-cli --cluster create redis-1:6379 redis-2:6379 redis-3:6379 --cluster-yes
    depends_on:
      redis-1: { condition: service_healthy }
      redis-2: { condition: service_healthy }
      redis-3: { condition: service_healthy }

networks:
  default:
    ipam:
      config: [{ subnet: 172.29.0.0/24, ip_range: 172.29.0.128/25 }]

volumes: { postgres: {}, redis-1: {}, redis-2: {}, redis-3: {} }
