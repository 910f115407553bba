// The one file that is put on a host. With it, the host needs no controller to get back to how it was.
import { quote } from "../../base/shell-words.js";
import { type Claim, HOME, hostCall, LEASE_SECONDS, SCRIPT, TAG_FUNCTION, TOOL_PATH } from "./claim.js";
import { CHECK_FIREWALL, REMOVE_FIREWALL } from "./faults/firewall.js";
import { UNIT_FUNCTIONS } from "./unit.js";

// A zombie whose other threads are still ending holds its sockets, so it counts.
const PROCESSES = `# members TAGS [CONDITION]: the processes with these tags, and their descendants. f[] is /proc/PID/stat from the state on.
members() {
  LC_ALL=C grep -asH -e '^Max file locks' -e ') . ' /proc/[0-9]*/limits /proc/[0-9]*/stat | LC_ALL=C awk -F/ -v tags=" $1 " '
    $4 ~ /^limits:/ { split($0, f, " "); if (index(tags, " " f[4] " ")) tagged[$3] = 1; next }
    { pid = $3; sub(/.*\\) /, ""); split($0, f, " "); parent[pid] = f[2] }
    (f[1] != "Z" || f[18] > 1) && ('"\${2:-1}"') { wanted[pid] = 1 }
    END {
      for (pid in wanted) {
        p = pid
        for (n = 0; n < 100 && !(p in tagged) && (p in parent); n++) p = parent[p]
        if (p in tagged) print pid
      }
    }'
}
# signal SIGNALS TAGS [CONDITION]: sends them until no such process is left, as one may have forked meanwhile.
signal() {
  tries=0
  while pids=$(members "$2" "$3") && [ -n "$pids" ]; do
    [ $((tries += 1)) -le 400 ] || { echo "processes" $pids "did not yield to $1" >&2; return 1; }
    for name in $1; do kill -s $name $pids 2>/dev/null; done
    [ $tries = 1 ] || sleep 0.02
  done
}
# All are stopped first, so that none sees another die.
sweep() { signal "STOP KILL" "$1"; }`;

const UNDOING = `# revert PREFIX: takes back the changes of that name.
revert() {
  failed=0
  for change in $home/undo/$1*; do
    [ -e "$change" ] || continue
    if said=$(sh "$change" 2>&1 </dev/null 9<&-); then rm -f "$change"; else echo "$change: $said" >&2; failed=1; fi
  done
  return $failed
}
# erase FOLDER: empties it, but for what is mounted there and what it takes to try again.
erase() {
  find "$1" -xdev -type d ! -perm -700 -exec chmod u+rwx {} \\;
  find "$1" -xdev -mindepth 1 ! -path $home/ending-$id ! -path $home/owner ! -path $home/host.sh -delete
}
undo() {
  trap : HUP INT PIPE TERM
  tag unlimited
  # If someone has removed the folder, this much can be done without it.
  [ -d $home ] || { ${CHECK_FIREWALL} >/dev/null 2>&1 && ${REMOVE_FIREWALL}; sweep "$tags"; return; }
  command exec 9<$home && flock 9 || { [ ! -d $home ]; return; }
  [ ! -e $home/held-$id ] || mv $home/held-$id $home/ending-$id
  [ -e $home/ending-$id ] || return 0
  # The network does not wait for a process that will not die. A change may be under way, so it is done again.
  for change in $home/undo/net-*; do sh "$change" >/dev/null 2>&1 9<&-; done
  sweep "$tags"
  swept=$?
  revert "" && [ $swept = 0 ] && erase $home && rm $home/* && rmdir $home
}`;

const KEEPING = `# Undoes all when the controller has been silent. It is detached from the connection, which may hang.
guard() {
  trap 'undo; exit' TERM
  while sleep 1 && [ -e $home/held-$id ] && [ ! -e $home/kept ]; do
    IFS=. read -r now rest </proc/uptime
    if [ -e $home/beat ]; then rm -f $home/beat; heard=$now; fi
    [ $((now - \${heard:=$now})) -lt ${LEASE_SECONDS} ] || { undo; exit; }
  done
}
# Serves the connection, and undoes all as soon as that ends.
attend() {
  trap 'undo; exit $?' HUP INT PIPE TERM
  tag $id
  # As our descendant, it would sweep itself away.
  (setsid sh $0 guard </dev/null >/dev/null 2>&1 &)
  echo "$1" >&2
  echo "$1" $$
  while read -r order group && [ -e $home/held-$id ]; do
    true >$home/beat
    case $order in
    kill) kill -s KILL -- -$group 2>/dev/null ;;
    keep) true >$home/kept && echo && exit 1 ;;
    esac
    echo
  done
  undo
}`;

export function hostScript({ id, node, visitor }: Claim): string {
  return `# Fuzzy Monkey holds this machine, for the run named in ${HOME}/owner. Format 1.
# To undo all that it has done here: ${hostCall("undo")}
home=${HOME} id=${id} tags="${id} ${node} ${visitor}"
${TOOL_PATH}
cd /
${TAG_FUNCTION}
${PROCESSES}
${UNDOING}
${KEEPING}
${UNIT_FUNCTIONS}
"$@"; exit`;
}

/** Takes a host that no run holds. `undoCommand` is what frees it, as its user would type that. */
export function takeScript(claim: Claim, owner: string, undoCommand: string): string {
  return `umask 022
if ! refusal=$(mkdir ${HOME} 2>&1); then
  [ ! -e ${HOME}/owner ] ||
    refusal="it is held by $(head -c 200 ${HOME}/owner). If that run is over, use fuzzy-monkey clean where it ran, or: "${quote(undoCommand)}
  echo "$refusal" >&2
  exit 0
fi
mkdir ${HOME}/undo && echo ${quote(owner)} >${HOME}/owner && cat >${SCRIPT} <<'END' && true >${HOME}/held-${claim.id} ||
${hostScript(claim)}
END
  { rm -rf ${HOME}; exit 0; }`;
}
