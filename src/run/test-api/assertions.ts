import { stripVTControlCharacters } from "node:util";
import { excerpt } from "../../base/printable.js";
import type { Finding } from "../../journal/events.js";
import { placeOfError } from "../../system/files/module-source.js";

const MOST_LINES = 40;

/** What `node:assert` throws, and the libraries that follow it. */
export function isAssertionError(error: unknown): error is Error {
  return error instanceof Error && (error.name === "AssertionError" || "matcherResult" in error);
}

/** The first line of a generated message says only which comparison failed, so the values go in too. */
export function assertionFinding(error: Error, details: readonly string[] = []): Finding {
  const text = stripVTControlCharacters(error.message).trim();
  const lines = text.includes("\n") ? text.split("\n").filter(Boolean).slice(0, MOST_LINES) : [];
  const place = placeOfError(error);
  return {
    kind: "assertion",
    message: excerpt(text.replace(/\s+/g, " ")),
    details: [...lines, ...details, ...(place ? [`at ${place}`] : [])].map(excerpt),
  };
}
