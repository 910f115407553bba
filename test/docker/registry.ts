import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

/** scripts/with-engine tells Podman that this address has no certificate. */
export const REGISTRY = "127.0.0.1:5999";
export const LOGIN = { Username: "monkey", Secret: "open-sesame" };
const HASH = "$2b$04$abcdefghijklmnopqrstuuXcjcm5avyCiJoD2uS24xa2lb6fjMB3G";

/** A real registry that asks for a password. Returns the means to end it. */
export async function startRegistry() {
  const config = `version: 0.1
storage: { filesystem: { rootdirectory: data } }
http: { addr: "${REGISTRY}" }
auth: { htpasswd: { realm: tests, path: users } }
`;
  const cwd = scratch({ "config.yml": config, users: `${LOGIN.Username}:${HASH}\n` });
  const child = spawn("docker-registry", ["serve", join(cwd, "config.yml")], { cwd, stdio: "ignore" });
  const exited = once(child, "exit");
  await until(
    () =>
      fetch(`http://${REGISTRY}/v2/`).then(
        ({ status }) => status === 401,
        () => false,
      ),
    "the registry",
  );
  return () => child.kill() && exited;
}
