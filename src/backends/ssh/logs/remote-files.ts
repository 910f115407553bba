import { HarnessError } from "../../../base/errors.js";
import { quote } from "../../../base/shell-words.js";
import type { FileAccess, FileStats } from "../../linux/log-files/file-access.js";
import type { Connection } from "../connection.js";

/** Each look costs a few processes on the host. */
const POLL_MS = 200;
const STAT = "LC_ALL=C stat -L -c '%i %s %y %F'";

function parseStats(line: string): FileStats | undefined {
  const [, inode, size, changed, type] = /^(\d+) (\d+) (\S+ \S+ \S+) (.*)/.exec(line) ?? [];
  if (!inode || !changed || !type) return undefined;
  return {
    inode,
    size: Number(size),
    changed,
    isFile: type.startsWith("regular"),
    isFolder: type.startsWith("directory"),
  };
}

/** A host's files, for following them. Each is held open by a process there, which keeps it through a rename. */
export function remoteFiles(connection: Connection): FileAccess {
  const run = (script: string): Promise<string> => connection.run("follow a log file", script);
  return {
    pollMs: POLL_MS,
    stat: async (path) => parseStats(await run(`${STAT} ${quote(path)} 2>/dev/null; :`)),
    async list(folder, isWanted) {
      const listing = await run(
        `cd ${quote(folder)} 2>/dev/null && ${STAT.replace("%F", "%F/%n")} -- * 2>/dev/null; :`,
      );
      return listing
        .split("\n")
        .flatMap((line) => {
          const [stats, name] = [parseStats(line), line.slice(line.indexOf("/") + 1)];
          return stats && isWanted(name) ? { name, ...stats } : [];
        })
        .sort((a, b) => a.changed.localeCompare(b.changed));
    },
    async open(path) {
      const hold = `{ setsid sleep 2147483647 >/dev/null 2>&1 & echo $!; } 3<${quote(path)}`;
      const holder = Number(await run(`${hold} || [ ! -e ${quote(path)} ]`));
      if (!holder) return undefined;
      const file = `/proc/${holder}/fd/3`;
      return {
        async stat() {
          const stats = parseStats(await run(`${STAT} ${file}`));
          if (!stats) throw new HarnessError(`the stat of ${connection.host.label} cannot describe ${path}`);
          return stats;
        },
        read: async (from, size) =>
          Buffer.from(
            await run(`[ -e ${file} ] && tail -c +${from + 1} ${file} | head -c ${size} | base64`),
            "base64",
          ),
        close: () => (connection.isOver ? undefined : connection.ask(`kill ${holder}`)),
      };
    },
  };
}
