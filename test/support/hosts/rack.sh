#!/usr/bin/env bash
# Usage: rack.sh FOLDER KIND...
#
# Runs a host of each KIND (plain or systemd), called h1, h2 and so on, until its input ends. They are on a
# bridge in a network namespace of its own. FOLDER gets their keys and disks, `ssh_config`, and `power`.
set -euo pipefail
here=$(dirname "$0") folder=$1
shift
groups=()
for tree in /sys/fs/cgroup/{,cpu/,systemd/,unified/}; do
  [ ! -e "${tree}cgroup.procs" ] || groups+=("${tree}monkey-hosts-$(basename "$folder")")
done

if [ $$ != 1 ]; then
  mkdir "${groups[@]}"
  # Or all hosts together would get no more of a busy processor than any one other process.
  for group in "${groups[@]}"; do
    [ ! -e "$group/cpu.shares" ] || echo $((1024 * $#)) >"$group/cpu.shares"
    [ ! -e "$group/cpu.weight" ] || echo $((100 * $#)) >"$group/cpu.weight"
  done
  unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" "$folder" "$@" <&0 &
  echo $! >"$folder/rack.pid"
  wait $! || true
  for _ in $(seq 100); do
    find "${groups[@]}" -depth -type d -delete 2>/dev/null && break || sleep 0.05
  done
  exit
fi

mount -t tmpfs tmpfs /run
ip link set dev lo up
ip link add name bridge type bridge
ip address add 10.99.0.254/24 dev bridge
ip link set dev bridge up

ssh-keygen -q -t ed25519 -N '' -f "$folder/key"
ssh-keygen -q -t ed25519 -N '' -f "$folder/host_key"
echo "10.99.0.* $(cat "$folder/host_key.pub")" >"$folder/known_hosts"
cat >"$folder/power" <<'END'
# Usage: sh power HOST off|on|cycle
cd "$(dirname "$0")/$1" && echo "$2" >switch && read -r _ <switched
END

switch_on() {
  ip netns add "$name"
  ip link add name "$name" master bridge up type veth peer name eth0 netns "$name" address "02:00:00:00:00:0$number"
  ip -n "$name" -batch - <<END
link set dev lo up
address add 10.99.0.$number/24 dev eth0
address add fd99::$number/64 dev eth0 nodad
link set dev eth0 up
END
  (
    for group in "${groups[@]}"; do
      mkdir -p "$group/$name.$boots" && echo $BASHPID >"$group/$name.$boots/cgroup.procs"
    done
    exec nsenter --net="/run/netns/$name" unshare --mount --pid --uts --ipc --cgroup --fork --kill-child \
      --mount-proc bash "$here/boot.sh" "$folder" "$name" "$kind"
  ) </dev/null >>"$folder/$name/console" 2>&1 &
  machine=$! boots=$((boots + 1))
}

# The link goes first, as a machine without power says no goodbye. The first process ends last.
switch_off() {
  ip link del dev "$name"
  kill -KILL $(ps -o pid= --ppid "$machine")
  wait "$machine" || true
  ip netns del "$name"
}

number=0 boots=0
for kind; do
  number=$((number + 1))
  name=h$number
  mkdir "$folder/$name"
  mkfifo "$folder/$name"/{switch,switched}
  printf 'Host %s\n  HostName 10.99.0.%s\n' "$name" "$number" >>"$folder/ssh_config"
  (
    switch_on
    while read -r order <"$folder/$name/switch"; do
      [ "$order" = on ] || switch_off
      [ "$order" = off ] || switch_on
      echo >"$folder/$name/switched"
    done
  ) </dev/null &
done
cat >>"$folder/ssh_config" <<END
Host *
  User root
  IdentityFile $folder/key
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile $folder/known_hosts
  GlobalKnownHostsFile none
  KexAlgorithms curve25519-sha256
  ProxyCommand nsenter --net=/proc/$(cat "$folder/rack.pid")/ns/net socat - TCP:%h:%p,nodelay
END
echo ready
cat >/dev/null
