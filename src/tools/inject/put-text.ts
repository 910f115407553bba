import type { Machine } from "../../backends/backend.js";
import { quote } from "../../base/shell-words.js";

/** A script is one argument, which Linux holds to 128 KiB. */
const PIECE = /[\s\S]{1,25000}/gu;

/** Writes a file that any user in the node can read. `what` names the work, should it fail. */
export async function putText(machine: Machine, what: string, path: string, text: string): Promise<void> {
  await machine.runScript(what, `: >${quote(path)} && chmod 644 ${quote(path)}`);
  for (const piece of text.match(PIECE) ?? [])
    await machine.runScript(what, `printf %s ${quote(piece)} >>${quote(path)}`);
}
