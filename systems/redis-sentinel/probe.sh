# Usage: probe.sh leading | replicating | watching NODES
ask() { redis-cli -h "$NODE_IP" -p "$NODE_PORT" "$@"; }

case $1 in
leading)
  said=$(printf 'set leader yes\nwait 1 500\n' | ask 2>&1)
  case $(echo $said) in "OK "[1-9]*) exit 0 ;; *"Could not connect"*) exit 2 ;; *) exit 1 ;; esac
  ;;
replicating)
  said=$(ask info replication) || exit 2
  case $said in *role:master*state=online* | *master_link_status:up*) exit 0 ;; esac
  echo $said >&2
  exit 1
  ;;
watching)
  said=$(ask info sentinel && ask sentinel master main) || exit 2
  # It knows every other node, is not in TILT mode, and sees a primary that no failover is under way for.
  sentinels=$(echo "$said" | sed -n 's/.*sentinels=\([0-9]*\).*/\1/p')
  case $(echo $said) in *sentinel_tilt:0*",slaves=$(($2 - sentinels - 1)),"*" flags master "*) exit 0 ;; esac
  echo "$said" | grep -E 'tilt:|^master' >&2
  exit 1
  ;;
esac
