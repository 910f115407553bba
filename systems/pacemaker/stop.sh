# Pacemaker must have stopped its resources and left before Corosync goes, or the peers would fence the node.
exec 9>/run/service.lock
flock 9
touch /run/stopping
sh "$HERE/pacemaker.sh" stop
pkill -TERM -x corosync
while pgrep -x corosync >/dev/null; do sleep 0.05; done
