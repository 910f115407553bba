// Certificates and SSH keys that a test makes for itself, and an sshd that takes them.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/monkey.js";

/** An authority with one certificate for the server at `ip` and for its client, named as Docker names them. */
export function certificates(folder, ip) {
  mkdirSync(folder);
  const make = (cert, key, ...more) => {
    const kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "1"];
    const files = ["-subj", `/CN=${cert}`, "-out", `${cert}.pem`, "-keyout", `${key}.pem`];
    execFileSync("openssl", ["req", "-x509", ...kind, ...files, ...more], { cwd: folder, stdio: "pipe" });
  };
  make("ca", "ca-key");
  make("cert", "key", "-CA", "ca.pem", "-CAkey", "ca-key.pem", "-addext", `subjectAltName=IP:${ip}`);
  return {
    folder,
    ...Object.fromEntries(["ca", "cert", "key"].map((name) => [name, join(folder, `${name}.pem`)])),
  };
}

/**
 * Starts sshd on a far machine. Its `ssh`, put first on the PATH, is the real one with a configuration that
 * knows the machine as `far`, as `strict` where nothing may be forwarded, and as `stranger` by no host key.
 */
export async function farSshd({ home, ip, url, enter, run }) {
  const folder = join(home, "ssh");
  mkdirSync(folder);
  const file = (name, lines, mode = 0o600) =>
    writeFileSync(join(folder, name), `${lines.join("\n")}\n`, { mode });
  for (const name of ["host", "user"])
    execFileSync("ssh-keygen", ["-qt", "ed25519", "-N", "", "-f", join(folder, name)]);
  copyFileSync(join(folder, "user.pub"), join(folder, "authorized"));
  file("known", [`far ${readFileSync(join(folder, "host.pub"), "utf8")}`]);
  file("sshd_config", [
    ...[`ListenAddress ${ip}:22`, `ListenAddress ${ip}:23`, `HostKey ${folder}/host`, "PidFile none"],
    ...[`AuthorizedKeysFile ${folder}/authorized`, "StrictModes no", "PermitUserRC no"],
    `SetEnv DOCKER_HOST=${url} DOCKER_CONFIG=${folder} HOME=${folder}`,
    ...["Match LocalPort 23", "DisableForwarding yes"],
  ]);
  file("config", [
    ...["Host strict", "Port 23", "Host far strict", "HostKeyAlias far", "Host *", `HostName ${ip}`],
    ...[`IdentityFile ${folder}/user`, "IdentityAgent none", `UserKnownHostsFile ${folder}/known`],
  ]);
  file("ssh", ["#!/bin/sh", `exec /usr/bin/ssh -F ${folder}/config "$@"`], 0o700);
  run("mkdir", "/run/sshd");
  // It ends with its input, and so with the test.
  const serve = `/usr/sbin/sshd -D -e -f ${folder}/sshd_config & read -r _; kill $!; wait`;
  const sshd = spawn(enter[0], [...enter.slice(1), "sh", "-c", serve], { stdio: ["pipe", "ignore", "pipe"] });
  let log = "";
  sshd.stderr.on("data", (text) => {
    log += text;
  });
  await until(() => log.match(/Server listening/g)?.length === 2, "sshd to listen");
  return {
    env: { PATH: `${folder}:${process.env.PATH}` },
    logins: () => log.match(/Accepted publickey/g)?.length ?? 0,
    end: () => sshd.stdin.end() && once(sshd, "exit"),
  };
}
