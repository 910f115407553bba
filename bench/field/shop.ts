import { packageFile } from "../../src/base/package-files.js";
import { MONKEY, type Server, startServer } from "../capture-subjects.js";

export const ORDER = Buffer.from("GET /?item=tea&count=2 HTTP/1.1\r\nHost: localhost\r\n\r\n");

export function validating(out: string, ...flags: readonly string[]): string[] {
  return [...MONKEY, "field", "run", "--out", out, ...flags, "--"];
}

export function startShop(
  folder: string,
  through: readonly string[],
  flags: readonly string[] = [],
): Promise<Server> {
  return startServer(
    [...through, process.execPath, ...flags, packageFile("examples/field/server.js"), "0"],
    folder,
  );
}
