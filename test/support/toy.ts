import { stringify } from "yaml";
import { monkey } from "./monkey.js";
import { scratch } from "./scratch.js";

export const IDLE = "exec sleep 1000";

/** Sends each peer a datagram every few milliseconds, and starts no process for that. */
const TALK = `bash -c 'exec 3<> <(:); while :; do for ip; do echo >/dev/udp/$ip/9; done; read -t 0.005 -u 3; done' - $(echo {talkTo}) 2>/dev/null & `;

/**
 * A folder with a cluster of shell scripts, which do nothing unless `keys` say so, and a user's files. With `talks`, they
 * send each other packets, for a fault between them to strike.
 */
export function toy({ talks, ...keys } = {}, files = {}) {
  const description = {
    nodes: 3,
    start: `echo ready; ${IDLE}`,
    quiet: "20ms",
    hold: "50ms",
    gaps: "0ms",
    timeout: "20s",
    ...keys,
  };
  if (talks) {
    description.start = TALK + description.start;
    description.lists = { ...keys.lists, talkTo: { each: "{ip}", of: "others", join: " " } };
  }
  if (keys.roles) delete description.nodes;
  description.signals = { ready: "^ready", ...keys.signals };
  return scratch({ "monkey.yaml": stringify(description), ...files });
}

/** A test file whose `run` has this body, with the context's members and a node `n` in scope. */
export function testFile(body, more = "", name = "mine") {
  const source = `import { defineTest, pattern } from "fuzzy-monkey";
export default defineTest({ name: "${name}", ${more}
  async run({ cluster, network, pick, pickMinority, draw, delay, log, signals, checkpoint, heal, addNode, audit, settings, fail }) {
    const n = cluster.all[0]!;
    ${body}
  } });`;
  return { [`tests-bank/${name}.ts`]: source };
}

/** Runs one test of a user's own on a toy cluster. */
export function runOwnTest(status, body, { keys, more, args = ["--iterations", "1"] } = {}) {
  return monkey(status, ["run", "--sequence", "mine", ...args], { cwd: toy(keys, testFile(body, more)) });
}

/** A node that runs each line put into its file `orders`, so that a test can make it say or do anything. */
export const OBEDIENT =
  'mkfifo {dir}/orders 2>/dev/null; exec 3<>{dir}/orders; echo ready; while read -r order <&3; do eval "$order"; echo >{dir}/done; done';
export const TELL = `const tell = (node, order) => node.exec(["sh", "-c", 'rm -f "$1/done"; echo "$0" >"$1/orders"; until test -e "$1/done"; do sleep 0.01; done', order, node.dir]);`;

export function obeying(status, body, { keys, ...rest } = {}) {
  return runOwnTest(status, `${TELL}\n${body}`, { keys: { start: OBEDIENT, ...keys }, ...rest });
}

/** Counts the test's runs in `turn`, from 1. */
export const TURN = "const turn = (globalThis.turn = (globalThis.turn ?? 0) + 1);";

/** Runs these tests of the bank once each, on a toy cluster. */
export function runTests(status, names, keys, files) {
  const args = ["run", "--sequence", names, "--iterations", `${names.split(",").length}`];
  return monkey(status, args, { cwd: toy(keys, files) });
}

/** A node that runs `again` at each start but its first, before it is ready. */
export function onRestart(again, rest = IDLE) {
  return `if [ -e started ]; then ${again}; fi; touch started; echo ready; ${rest}`;
}
