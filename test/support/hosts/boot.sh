#!/usr/bin/env bash
# Usage: boot.sh FOLDER NAME KIND
#
# The first process of a test host. It sees this machine's programs and can write to none of its files:
# /etc and /var/tmp are on its own disk in FOLDER, and the rest of what it may change is in memory.
set -euo pipefail
folder=$1 name=$2 kind=$3
disk=$folder/$name
hostname "host-$name"
mkdir -p "$disk"/{etc,work,tmp,dev}
chmod 1777 "$disk/tmp"
mount -t overlay -o "lowerdir=/etc,upperdir=$disk/etc,workdir=$disk/work" overlay /etc
if [ ! -e /etc/installed ]; then
  . "$(dirname "$0")/install.sh"
  touch /etc/installed
fi

mount -t tmpfs -o mode=755 tmpfs "$disk/dev"
for device in null zero full random urandom tty; do cp -a "/dev/$device" "$disk/dev/"; done
mkdir "$disk"/dev/{shm,pts}
ln -s /proc/self/fd "$disk/dev/fd"
for stream in 0:stdin 1:stdout 2:stderr; do ln -s "/proc/self/fd/${stream%:*}" "$disk/dev/${stream#*:}"; done
mount --move "$disk/dev" /dev
mount --bind "$disk/tmp" /var/tmp
for path in /run /root /var/log /var/lib /dev/shm; do mount -t tmpfs -o mode=755 tmpfs $path; done
mount -t tmpfs tmpfs /tmp
mkdir /run/sshd

isUnified=$([ -e /sys/fs/cgroup/cgroup.procs ] && echo yes || true)
processor=$(awk -F: '$2 ~ /(^|,)cpu(,|$)/ { print $2 }' /proc/self/cgroup)
mount -t tmpfs tmpfs /sys
mount -t sysfs -o ro sysfs /sys
if [ "$isUnified" ]; then
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
else
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  mkdir /sys/fs/cgroup/{cpu,systemd,unified}
  # Only this one tells systemd that a unit has no process left.
  mount -t cgroup2 cgroup2 /sys/fs/cgroup/unified
  mount -t cgroup -o "$processor" cgroup /sys/fs/cgroup/cpu
  mount -t cgroup -o none,name=systemd cgroup /sys/fs/cgroup/systemd
  mount -o remount,ro /sys/fs/cgroup
fi
mount --bind -o ro /proc/sys /proc/sys
mount -o remount,bind,ro /
cd /

powerless=(env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin container=other setpriv --bounding-set -sys_time,-sys_boot,-sys_module,-syslog)
if [ "$kind" = systemd ]; then
  # It finds no units but the host's own, so it tidies and tunes nothing.
  exec "${powerless[@]}" env SYSTEMD_UNIT_PATH=/run/systemd/system:/etc/units SYSTEMD_GENERATOR_PATH=/etc/none \
    SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/etc/none /lib/systemd/systemd --system --unit=host.target
fi
exec "${powerless[@]}" bash -c 'service rsyslog start; /usr/sbin/sshd -D -E /var/log/sshd & wait'
