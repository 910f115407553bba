// An entry of a host's system log, as `journalctl --output json` prints it. Our rsyslog template has that form too.
import { INFO } from "../../../log/record.js";
import { frameLines } from "../../linux/output-tag.js";

/** The kernel, mail, authorization, the syslog daemon and cron. */
const HOST_FACILITIES = ["0", "2", "4", "5", "9", "10"];
const HOST_TRANSPORTS = ["kernel", "audit", "driver"];
const MAX_PROGRAM_CHARS = 48;

export const ENTRY_FIELDS = [
  ...["MESSAGE", "PRIORITY", "SYSLOG_FACILITY", "SYSLOG_IDENTIFIER", "SYSLOG_PID"],
  ...["_COMM", "_SYSTEMD_UNIT", "_TRANSPORT"],
];

export interface LogEntry {
  readonly message: Buffer;
  readonly severity: number;
  readonly program: string;
  /** A tag without a process id may have been the first word of the text. */
  readonly isDoubtful: boolean;
  readonly unit: string | undefined;
  readonly isHousekeeping: boolean;
}

/** A field is text, or the bytes of one that is no text, or a list of either if it came more than once. */
function bytesOf(field: unknown): Buffer | undefined {
  if (typeof field === "string") return Buffer.from(field);
  if (!Array.isArray(field)) return undefined;
  return field.every((item) => typeof item === "number") ? Buffer.from(field) : bytesOf(field[0]);
}

export function parseEntry(line: string): LogEntry | undefined {
  let fields: Record<string, unknown>;
  try {
    fields = { ...JSON.parse(line) };
  } catch {
    return undefined;
  }
  const text = (name: string): string | undefined => bytesOf(fields[name])?.toString();
  // rsyslog leaves the space after the tag in the message.
  const message = bytesOf(fields.MESSAGE ?? text("PADDED")?.replace(/^ /, ""));
  if (!message) return undefined;
  const [priority = "", transport = "syslog"] = [text("PRIORITY"), text("_TRANSPORT")];
  const program = text("SYSLOG_IDENTIFIER") || text("_COMM") || "-";
  return {
    message,
    severity: /^[0-7]$/.test(priority) ? Number(priority) : INFO,
    program: program.replace(/[^\x21-\x7e]/g, "_").slice(0, MAX_PROGRAM_CHARS),
    isDoubtful: transport === "syslog" && !/^\d+$/.test(text("SYSLOG_PID") ?? ""),
    unit: text("_SYSTEMD_UNIT"),
    isHousekeeping:
      HOST_TRANSPORTS.includes(transport) || HOST_FACILITIES.includes(text("SYSLOG_FACILITY") ?? ""),
  };
}

/**
 * Whether an entry may be the node's. What the host's other services log is no business of the verdict's.
 * The journal names no unit for a process that was gone before it looked, and rsyslog never does.
 */
export function isOfNode(entry: LogEntry, units: readonly string[], loginUnit: string | undefined): boolean {
  const { unit, isHousekeeping } = entry;
  if (unit !== undefined && units.includes(unit)) return true;
  return !isHousekeeping && (unit === undefined || unit === loginUnit || /^session-.*\.scope$/.test(unit));
}

export function frameEntry({ message, severity, program, isDoubtful }: LogEntry): Buffer {
  if (!isDoubtful || !/^[A-Za-z][\w.-]*$/.test(program)) return frameLines(program, severity, [message]);
  // In this form the receiver tries patterns on the tag too. It takes no notice of the time.
  const frame = Buffer.concat([
    Buffer.from(`<${severity}>Jan  1 00:00:00 ${program}: `),
    message,
    Buffer.from("\n"),
  ]);
  return Buffer.concat([Buffer.from(`${frame.length} `), frame]);
}
