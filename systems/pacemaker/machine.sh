# What a machine's boot does for either kind of node: starts rsyslog, and provides the key of remote nodes.
export LOG_HOST="${SYSLOG%:*}" LOG_PORT="${SYSLOG#*:}"
rm -f /dev/log
# In a rootless container, the host's AppArmor profile for /usr/sbin/rsyslogd would apply. A copy has none.
cp /usr/sbin/rsyslogd /usr/local/sbin/
/usr/local/sbin/rsyslogd -f "$HERE/rsyslog.conf" || exit
# It guards nothing, as the run's network holds only these nodes.
mkdir -p /etc/pacemaker
echo 'a key for tests only' >/etc/pacemaker/authkey
