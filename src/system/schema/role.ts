import { z } from "zod";
import { volumeSchema } from "../../backends/docker/volume-schema.js";
import { unitList } from "../../backends/ssh/schema.js";
import {
  command,
  each,
  either,
  flag,
  identifier,
  isMap,
  keys,
  listOf,
  oneOf,
  size,
  text,
  wholeNumber,
  words,
} from "../../base/schema/parts.js";
import type { SignalName, WrittenSignal } from "../model.js";
import { OWN_COMMANDS, PEER_COMMANDS, PROBE_NAMES, SIGNAL_NAMES } from "../model.js";
import { signalOrProbe } from "./signal.js";

export const MAX_NODES = 1000;
const [LEAST_DISK_BYTES, MOST_DISK_BYTES] = [1e6, 64e9];

export const nodeCount: z.ZodType<number> = wholeNumber(1, MAX_NODES);

const variableName = z.string().regex(/^[A-Za-z_]\w*$/, "is not a name for a variable.");

const edition = {
  image: either(
    isMap,
    keys("a key of an image", { dockerfile: words, context: words.optional() }),
    words,
  ).optional(),
  start: command.optional(),
  env: z.record(variableName, text).default({}),
};

const signalKeys = Object.fromEntries(
  SIGNAL_NAMES.map((name) => [name, signalOrProbe(name).optional()]),
) as Record<SignalName, z.ZodOptional<z.ZodType<WrittenSignal>>>;

/** The keys that a role can have. At the top of a description, they hold for every role that lacks them. */
export const nodeKeys = {
  ...edition,
  ...each([...OWN_COMMANDS, ...PEER_COMMANDS], command),
  upgrade: keys("a key of an upgrade", edition).optional(),
  unit: unitList.optional(),
  passEnv: listOf(variableName).optional(),
  stopStatuses: listOf(wholeNumber(0, 255)).optional(),
  daemons: listOf(words).optional(),
  disk: size
    .refine((bytes) => bytes >= LEAST_DISK_BYTES && bytes <= MOST_DISK_BYTES, "must be from 1MB to 64GB.")
    .optional(),
  netAdmin: flag.optional(),
  ownSyslog: flag.optional(),
  coreFolders: listOf(words).optional(),
  volumes: listOf(volumeSchema).optional(),
  logFiles: listOf(words).optional(),
  evidence: keys("a kind of evidence", {
    files: listOf(words).default([]),
    commands: z.record(identifier, command).default({}),
  }).optional(),
  quorum: either(
    (value) => /^-?\d/.test(String(value)),
    nodeCount,
    oneOf("a number or a kind of quorum", ["majority", "none"]),
  ).optional(),
  signals: keys("a signal", signalKeys).default({}),
  probes: keys("a probe", each(PROBE_NAMES, command)).default({}),
};

export const roleSchema = keys("a key of a role", {
  count: nodeCount,
  passive: flag.default(false),
  after: listOf(words).default([]),
  ...nodeKeys,
});

export type NodeKeys = z.output<z.ZodObject<typeof nodeKeys>>;
