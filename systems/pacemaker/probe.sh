# Usage: probe.sh settled | leading | config | resources
state() { crmadmin --quiet --timeout 2s --status "$(hostname)" 2>&1; }

case $1 in
settled)
  now=$(state)
  case $now in S_NOT_DC) exit 0 ;; S_IDLE) exec crm_resource --wait --timeout 2s ;; esac
  echo "$now" >&2
  exit 1
  ;;
leading) [ "$(state)" = S_IDLE ] && [ "$(crm_node --quorum)" = 1 ] ;;
config)
  config=$(cibadmin --local --query --scope configuration) || exit 2
  echo "$config" | md5sum
  ;;
# What the agents have really started, whatever the cluster believes.
resources) ls /run | sed -n 's/^Dummy-\(.*\)\.state$/\1/p' ;;
esac
