# Usage: start.sh DIR "ID NAME IP ..."
# Starts Corosync and Pacemaker as their service units would, and returns.
exec 9>/run/service.lock
flock 9
[ -e /run/stopping ] && exit

. "$HERE/machine.sh" 9>&-
install -m 755 "$HERE/fence_monkey" /usr/sbin/
rm -rf /var/lib/pacemaker
ln -s "$1/pacemaker" /var/lib/pacemaker

{
  cat "$HERE/corosync.conf"
  echo 'nodelist {'
  printf '  node {\n    nodeid: %s\n    name: %s\n    ring0_addr: %s\n  }\n' $2
  echo '}'
} >/etc/corosync/corosync.conf
corosync 9>&- || exit
sh "$HERE/pacemaker.sh" start 9>&-
