# Fills a test host's own /etc, at its first boot. Logins: root, `admin` with sudo, and `guest` without.
rm -rf /etc/ssh /etc/rsyslog.d /etc/sudoers.d /etc/systemd /etc/machine-id
mkdir /etc/ssh /etc/rsyslog.d /etc/sudoers.d /etc/units /etc/systemd
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
echo "127.0.0.1 localhost host-$name" >/etc/hosts
{
  grep -E '^(root|daemon|sshd|nobody):' /etc/passwd
  echo 'admin:x:4001:4001::/tmp:/bin/sh'
  echo 'guest:x:4002:4002::/tmp:/bin/sh'
} >/etc/passwd.new
mv /etc/passwd.new /etc/passwd
printf '%s:*:19000:0:99999:7:::\n' root admin guest >/etc/shadow
echo 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin

cp "$folder/host_key" "$folder/key.pub" /etc/ssh/
echo 'Authorized use only.' >/etc/ssh/banner
echo "echo Welcome; printf 'You have mail' >&2" >/etc/ssh/sshrc
cat >/etc/ssh/sshd_config <<END
HostKey /etc/ssh/host_key
AuthorizedKeysFile /etc/ssh/key.pub
Banner /etc/ssh/banner
PasswordAuthentication no
StrictModes no
SetEnv PATH=$(dirname "$(command -v node)"):/usr/bin:/bin
END

cat >/etc/rsyslog.conf <<'END'
module(load="imuxsock")
$IncludeConfig /etc/rsyslog.d/*.conf
*.* -/var/log/syslog
END
cat >/etc/init.d/rsyslog <<'END'
#!/bin/sh
[ "$1" = start ] || start-stop-daemon --stop --retry 30 --pidfile /run/rsyslogd.pid
exec rsyslogd -i /run/rsyslogd.pid
END
chmod +x /etc/init.d/rsyslog

cp /lib/systemd/system/systemd-journald{.socket,-dev-log.socket} /etc/units/
for target in sysinit basic shutdown; do echo '[Unit]' >/etc/units/$target.target; done
unit() { cat >"/etc/units/$1"; }
unit host.target <<END
[Unit]
Wants=systemd-journald.service ssh.service
END
unit systemd-journald.service <<END
[Unit]
DefaultDependencies=no
Requires=systemd-journald.socket systemd-journald-dev-log.socket
After=systemd-journald.socket systemd-journald-dev-log.socket
[Service]
Type=notify
ExecStart=/lib/systemd/systemd-journald
Sockets=systemd-journald.socket systemd-journald-dev-log.socket
StandardOutput=null
END
unit ssh.service <<END
[Unit]
After=systemd-journald.service
[Service]
ExecStart=/usr/sbin/sshd -D
KillMode=process
END
printf '[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=no\n' >/etc/systemd/journald.conf
