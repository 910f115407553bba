# A node of the nats system. Debian 12 has NATS 2.9, whose replicas diverge after a partition.
FROM debian:trixie-slim
COPY packages.txt /tmp/packages.txt
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/packages.txt apt-get install -y --no-install-recommends \
 && rm -rf /var/lib/apt/lists/* /tmp/packages.txt
