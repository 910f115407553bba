// Nodes that are systemd services.
import { commandLine, quote } from "../../base/shell-words.js";
import { CPU_PERIOD_MS } from "../backend.js";
import { type Claim, HOME, hostCall } from "./claim.js";

const ENV_FILE = `${HOME}/unit.env`;

/** For the host's script. `serve` stands for the units as a node's command does for itself. */
export const UNIT_FUNCTIONS = `property() { systemctl show --value -p "$1" -- "$2"; }
# halt UNIT...: stops them, the last first.
halt() { [ $# = 0 ] || { (shift; halt "$@"); systemctl stop -- "$1"; }; }
# Exits as the first unit did that went wrong, in a shell's terms.
conclude() {
  trap '' TERM
  halt $units
  for unit in $units; do
    status=$(property ExecMainStatus $unit)
    case $(property ExecMainCode $unit) in 2 | 3) status=$((status + 128)) ;; esac
    case $status in 0 | 143) ;; *) exit $status ;; esac
  done
  exit $1
}
# serve UNIT...: starts them, and lasts until one of them ends or SIGTERM comes.
serve() {
  units=$*
  trap 'conclude 0' TERM
  { systemctl reset-failed -- $units; } 2>/dev/null
  for unit in $units; do
    { refusal=$(systemctl start -- $unit 2>&1); } 2>/dev/null || { echo "$refusal" >&2; conclude 1; }
  done
  while :; do
    mains=
    for unit in $units; do
      case $(property ActiveState $unit) in inactive | failed) conclude 0 ;; esac
      mains="$mains $(property MainPID $unit)"
    done
    while sleep 0.2; do for main in $mains; do [ -d /proc/$main ] || break 2; done; done
  done 2>/dev/null
}`;

/** A unit's name as the journal has it. */
export function unitName(written: string): string {
  return written.endsWith(".service") ? written : `${written}.service`;
}

/** The `start` of a node that is these units. */
export function unitCommand(units: readonly string[]): string {
  return `exec ${hostCall("serve", ...units)}`;
}

export interface UnitLimits {
  readonly cpuShare: number;
  readonly dataBytes?: number;
}

function dropInOf(unit: string): { folder: string; file: string } {
  const folder = `/run/systemd/system/${unit}.d`;
  return { folder: quote(folder), file: quote(`${folder}/zz-fuzzy-monkey.conf`) };
}

/** systemd must not start a node that a test has killed, hide one that died, or drop its lines. */
export function configureUnits(units: readonly string[], claim: Claim, limits: UnitLimits): string {
  const { cpuShare, dataBytes } = limits;
  const quota = [`CPUQuota=${(100 * cpuShare).toFixed(1)}%`, `CPUQuotaPeriodSec=${CPU_PERIOD_MS}ms`];
  const lines = [
    ...["[Unit]", "StartLimitIntervalSec=0", "[Service]", "Restart=no", "LogRateLimitIntervalSec=0"],
    ...[`LimitLOCKS=${claim.node}:infinity`, `EnvironmentFile=-${ENV_FILE}`],
    ...(cpuShare < 1 ? quota : []),
    ...(dataBytes ? [`LimitDATA=${dataBytes}:infinity`] : []),
  ];
  const writes = units
    .map(dropInOf)
    .map(({ folder, file }) => `mkdir -p ${folder} && printf '%s\\n' ${commandLine(lines)} >${file}`);
  return [...writes, "systemctl daemon-reload"].join(" &&\n");
}

/** Stops the units. How each was found goes on record first, and only the first time. */
export function takeUnits(units: readonly string[]): string {
  const records = units.map((unit) => {
    const [{ folder, file }, name] = [dropInOf(unit), quote(unit)];
    const record = quote(`${HOME}/undo/unit-${unit}`);
    const undo = `systemctl stop -- ${name}; systemctl reset-failed -- ${name}; rm -f ${file}; rmdir ${folder}; systemctl daemon-reload`;
    const wasRunning = `systemctl is-active -- ${name} | grep -qx -e active -e activating -e reloading`;
    const restart = quote(`systemctl start --no-block -- ${name}`);
    return `[ -e ${record} ] || { echo ${quote(undo)}; ! ${wasRunning} || echo ${restart}; } >${record}`;
  });
  return [...records, hostCall("halt", ...units)].join(" &&\n");
}

/** Gives the units the node's `env`, which only root may read. */
export function unitEnvironment(env: Readonly<Record<string, string>>): string {
  const lines = Object.entries(env).map(([key, value]) => `${key}="${quote(value, "double")}"\n`);
  return `umask 077; printf %s ${quote(lines.join(""))} >${ENV_FILE}`;
}
