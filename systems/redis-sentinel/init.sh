# Usage: init.sh ROLE DIR FIRST_PRIMARY JOINING "SENTINEL ..."
role=$1 dir=$2 primary=$3 joining=$4

# A node that has lost its folder must follow the primary of today.
if $joining; then
  for sentinel in $5; do
    found=$(timeout 2 redis-cli -e -h "${sentinel%:*}" -p "${sentinel#*:}" sentinel get-master-addr-by-name main 2>/dev/null) &&
      primary=$(echo $found | tr ' ' :) && break
  done
fi

exec >"$dir/redis.conf"
cat <<END
bind $NODE_IP
port $NODE_PORT
protected-mode no
dir "$dir"
END
if [ "$role" = sentinel ]; then
  cat <<END
sentinel monitor main ${primary%:*} ${primary#*:} 2
sentinel down-after-milliseconds main 1000
sentinel failover-timeout main 4000
END
  exit
fi
cat <<END
save ""
appendonly yes
enable-debug-command yes
min-replicas-to-write 1
repl-diskless-sync-delay 0
repl-ping-replica-period 1
repl-timeout 5
END
[ "$primary" = "$NODE_IP:$NODE_PORT" ] || echo "replicaof ${primary%:*} ${primary#*:}"
