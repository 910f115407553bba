# Usage: probe.sh settled | leading | config | resources
logged() { tail -n 1 /run/transitions 2>/dev/null | grep -q -e "-> $1"; }

case $1 in
settled)
  logged S_NOT_DC && exit
  logged S_IDLE && crm_resource --wait --timeout 5s && logged S_IDLE && exit
  tail -n 1 /run/transitions >&2
  exit 1
  ;;
leading)
  logged S_IDLE && [ "$(crm_node --quorum)" = 1 ] && logged S_IDLE
  ;;
config)
  config=$(cibadmin --local --query --scope configuration) || exit 2
  echo "$config" | md5sum
  ;;
# What the agents have really started, whatever the cluster believes.
resources) ls /run | sed -n 's/^Dummy-\(.*\)\.state$/\1/p' ;;
esac
