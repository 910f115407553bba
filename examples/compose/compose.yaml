# A Redis primary, two replicas, and a worker that writes to the primary.
x-redis: &redis
  image: ${REDIS_IMAGE:-fuzzy-monkey/redis}
  healthcheck:
    test: redis-cli ping | grep -q PONG

services:
  primary:
    <<: *redis
    command: redis-server /etc/redis/primary.conf
    ports: ["6379:6379"]
    volumes:
      - ./primary.conf:/etc/redis/primary.conf:ro
      - data:/data

  replica:
    <<: *redis
    command: redis-server --replicaof primary 6379 --protected-mode no --dir /tmp
    healthcheck:
      test: redis-cli info replication | grep -q master_link_status:up
    deploy:
      replicas: 2
    depends_on:
      primary: { condition: service_healthy }

  worker:
    <<: *redis
    # It gives up unless the primary is there when it starts.
    command: >-
      sh -c 'redis-cli -h "$$STORE" incr starts || exit; touch /run/working;
      while sleep 1; do redis-cli -h "$$STORE" incr beats >/dev/null 2>&1; done'
    environment:
      STORE: primary
    healthcheck:
      test: [CMD, test, -e, /run/working]
    depends_on:
      primary: { condition: service_healthy }

volumes:
  data:
