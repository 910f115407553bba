// A node's folders on its host.
import { quote } from "../../base/shell-words.js";
import { type Change, COPIES, HERE, hostCall, nodeFolders } from "./claim.js";
import type { Setting } from "./life-script.js";

/** Only the node's user can look in, unless a service has to, whose user may be any. */
export function foldersChange(
  { node, host, units, account }: Setting,
  diskBytes: number | undefined,
): Change {
  const { home, dir, spare } = nodeFolders(node);
  const [unit] = units;
  const mount = diskBytes && `mount -t tmpfs -o size=${diskBytes},mode=755 fuzzy-monkey ${dir}`;
  const steps = [
    `mkdir -p ${dir} ${spare} ${HERE}`,
    ...(mount ? [mount] : []),
    `chown ${host.user} ${home} ${dir} ${spare} ${COPIES} ${HERE}`,
    `chmod ${unit ? 755 : 700} ${home} ${COPIES}`,
    ...(account
      ? [
          `chown ${account.uid}:${account.gid} ${dir}`,
          `chgrp ${account.gid} ${home} ${COPIES}`,
          `chmod 750 ${home} ${COPIES}`,
        ]
      : []),
    ...(unit ? [`{ chown "$(${hostCall("property", "User", unit)})" ${dir} 2>/dev/null || :; }`] : []),
  ];
  return {
    name: "node-folders",
    script: steps.join(" &&\n"),
    undo: `! grep -q ${quote(`^fuzzy-monkey ${dir} `)} /proc/self/mounts || umount -l ${dir} || exit
[ ! -d ${home} ] || { ${hostCall("erase", home)} && rmdir ${home}; }`,
  };
}
