import { createHash } from "node:crypto";

export const BUILD_ID_BYTES = 16;

export function buildIdOf(json: string | Uint8Array): string {
  return createHash("sha256").update(json).digest().toString("hex", 0, BUILD_ID_BYTES);
}
