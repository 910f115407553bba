# Usage: pacemaker.sh start | stop
if [ "$1" = stop ]; then
  pkill -TERM -x pacemakerd
  while pgrep -x pacemakerd >/dev/null; do sleep 0.05; done
  exit
fi

# A pacemakerd that is killed is started again, and adopts its daemons. If it gives up, the node goes down.
setsid sh -c 'until pacemakerd; do [ $? = 137 ] || exec pkill -KILL -x corosync; done' >/dev/null 2>&1 &
until pgrep -x pacemaker-contr >/dev/null || ! kill -0 $! 2>/dev/null; do sleep 0.05; done
