// The two ways to a host's system log.
import { quote } from "../../../base/shell-words.js";
import { type Change, TAG_FUNCTION } from "../claim.js";
import type { Surveyed } from "../survey.js";
import { ENTRY_FIELDS } from "./log-entry.js";

const RSYSLOG_FILE = "/etc/rsyslog.d/00-fuzzy-monkey.conf";
const MAX_QUEUED_LINES = 500_000;

// Without our tag, or the daemon would be swept away with the run.
const RESTART_RSYSLOG = `(${TAG_FUNCTION}; tag unlimited; service rsyslog restart || rc-service rsyslog restart) >/dev/null 2>&1 ||
  { echo "service rsyslog restart failed" >&2; exit 1; }`;

export const FOLLOW_JOURNAL = `journalctl --follow --lines 0 --all --quiet --output json --output-fields ${ENTRY_FIELDS.join()}`;

export function logSourceOf({ can }: Surveyed): "journal" | "rsyslog" | undefined {
  return (["journal", "rsyslog"] as const).find((source) => can.has(source) && can.has("logger"));
}

/** Has rsyslog send a copy of what this host logs to a port on its loopback. Its queue never holds the host up. */
export function rsyslogChange(port: number | string): Change {
  const fields = {
    PRIORITY: "%syslogseverity%",
    SYSLOG_FACILITY: "%syslogfacility%",
    SYSLOG_IDENTIFIER: "%programname:::json%",
    SYSLOG_PID: "%procid:::json%",
    PADDED: "%msg:::json%",
  };
  const config = `template(name="FuzzyMonkey" type="string" string=${JSON.stringify(JSON.stringify(fields))})
if $fromhost-ip == "127.0.0.1" then action(type="omfwd" protocol="tcp" target="127.0.0.1" port="${port}"
  template="FuzzyMonkey" action.resumeRetryCount="-1" action.resumeInterval="1" queue.type="LinkedList"
  queue.size="${MAX_QUEUED_LINES}" queue.timeoutEnqueue="0" queue.timeoutShutdown="100")`;
  return {
    name: "node-rsyslog",
    script: `printf '%s\\n' ${quote(config)} >${RSYSLOG_FILE} || exit\n${RESTART_RSYSLOG}`,
    undo: `rm -f ${RSYSLOG_FILE} || exit\n${RESTART_RSYSLOG}`,
  };
}
