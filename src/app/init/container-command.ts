// Docker's rules for what a container runs, and for how it is asked whether it is healthy.
import type { ImageDefaults } from "../../backends/backend-type.js";
import { commandLine } from "../../base/shell-words.js";

/** Stands where no command is known, so that a run says what is missing. */
export const NO_COMMAND = "echo 'Put the command of the image under start.' >&2; exit 1";

/** An entry point that is given also drops the image's own command. */
export function containerWords(
  given: { readonly entrypoint?: readonly string[]; readonly command?: readonly string[] },
  image: ImageDefaults | undefined,
): string[] {
  const command = given.command ?? (given.entrypoint ? [] : image?.command) ?? [];
  return [...(given.entrypoint ?? image?.entrypoint ?? []), ...command];
}

export function healthCommand([kind, ...words]: readonly string[] = []): string | undefined {
  if (words.length === 0) return undefined;
  return kind === "CMD" ? commandLine(words) : kind === "CMD-SHELL" ? words.join(" ") : undefined;
}

export function unreadImage(why: string): string {
  return `the image could not be read, so its own entry point, command and health check are not in start and ready: ${why}`;
}
