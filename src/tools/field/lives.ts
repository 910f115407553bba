// Readies each life of each node for the audit that validates it.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Machine } from "../../backends/backend.js";
import { HarnessError, messageOf } from "../../base/errors.js";
import { quote } from "../../base/shell-words.js";
import type { Node } from "../../cluster/node.js";
import type { LaunchWrapper } from "../../run/launch-wrapper.js";
import { NodePreload } from "../inject/preload.js";
import { putText } from "../inject/put-text.js";
import { FIELD_PRELOAD, IN_NODE } from "./bundles.js";
import { type FieldOrders, GATE_BYTES, ONE_V8_THREAD } from "./orders.js";
import { buildAddon } from "./snapshots/addon.js";

const WHAT = "prepare field validation";

/** Where a node has the tools, and the gate of its present life. */
export function placesIn({ spare }: Pick<Machine, "spare">): Record<"addon" | "inNode" | "folder", string> {
  return {
    addon: `${spare}/field.node`,
    inNode: `${spare}/in-node.cjs`,
    folder: `${spare}/field`,
  };
}

async function addonBytes(): Promise<Buffer> {
  const scratch = mkdtempSync(join(tmpdir(), "monkey-field-"));
  try {
    return readFileSync(await buildAddon(scratch));
  } catch (error) {
    throw new HarnessError(`no node can be validated: ${messageOf(error)}.`);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

export class ValidatedLives implements LaunchWrapper {
  private addon: Promise<Buffer> | undefined;
  private readonly preload = new NodePreload(FIELD_PRELOAD, async (machine) => {
    const { addon, inNode } = placesIn(machine);
    this.addon ??= addonBytes();
    await putText(machine, WHAT, `${addon}.txt`, (await this.addon).toString("base64"));
    await machine.runScript(WHAT, `base64 -d <${quote(addon)}.txt >${quote(addon)}`);
    await putText(machine, WHAT, inNode, readFileSync(IN_NODE, "utf8"));
  });

  async prelude({ machine }: Node): Promise<string> {
    const { addon, folder } = placesIn(machine);
    // The node may run as any user.
    await machine.runScript(
      WHAT,
      `f=${quote(folder)}; rm -rf "$f" && mkdir -m 1777 "$f" && head -c ${GATE_BYTES} /dev/zero >"$f/gate" && chmod 666 "$f/gate"`,
    );
    return this.preload.prelude(
      machine,
      { mode: "fork", folder, addon } satisfies FieldOrders,
      ONE_V8_THREAD,
    );
  }
}
