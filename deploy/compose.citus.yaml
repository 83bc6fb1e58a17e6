# Makes compose.yaml's database a Citus coordinator with two workers, and moves any usage that it has to them:
#
#     docker compose -f deploy/compose.yaml -f deploy/compose.citus.yaml up --build

x-citus: &citus
  image: citusdata/citus:13.2.0
  restart: unless-stopped
  # With logical WAL, a shard can be moved while it is written to.
  command: [postgres, -c, shared_preload_libraries=citus, -c, wal_level=logical]
  environment: &credentials
    POSTGRES_USER: snug
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-snug}
    # The nodes sign in to each other with these.
    PGUSER: snug
    PGPASSWORD: ${POSTGRES_PASSWORD:-snug}
  healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1], interval: 1s, retries: 60 }

services:
  postgres: *citus
  worker-1: { <<: *citus, volumes: ["worker-1:/var/lib/postgresql/data"] }
  worker-2: { <<: *citus, volumes: ["worker-2:/var/lib/postgresql/data"] }
  citus-cluster:
    image: citusdata/citus:13.2.0
    environment: *credentials
    healthcheck: { disable: true }
    command:
      - psql
      - --host=postgres
      - --set=ON_ERROR_STOP=1
      - --command=CREATE EXTENSION IF NOT EXISTS citus
      - --command=SELECT citus_set_coordinator_host('postgres', 5432)
      - --command=SELECT citus_add_node('worker-1', 5432)
      - --command=SELECT citus_add_node('worker-2', 5432)
    depends_on:
      postgres: { condition: service_healthy }
      worker-1: { condition: service_healthy }
      worker-2: { condition: service_healthy }
  migrate:
    extends: { file: compose.yaml, service: meter }
    command: [migrate]
    restart: "no"
    depends_on:
      citus-cluster: { condition: service_completed_successfully }
  meter:
    depends_on:
      migrate: { condition: service_completed_successfully }

volumes: { worker-1: {}, worker-2: {} }
