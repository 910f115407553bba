import type { Options } from "yargs";
import { UsageError } from "../../base/errors.js";
import type { Arguments } from "./command.js";
import { valueFlag } from "./command.js";

export const TOKEN_FLAG: Readonly<Record<string, Options>> = {
  token: valueFlag("the secret that uploads carry; by default FUZZY_MONKEY_TOKEN, which others cannot see"),
};

export function tokenOf(args: Arguments): string | undefined {
  const token = (args.token as string | undefined) ?? (process.env.FUZZY_MONKEY_TOKEN || undefined);
  if (token === undefined || /^[!-~]+$/.test(token.trim())) return token?.trim();
  throw new UsageError("the token must be one word of printable ASCII characters.");
}
