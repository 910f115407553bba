import Docker from "dockerode";
import type { LimitFunction } from "p-limit";
import pLimit from "p-limit";
import { deferred, race, within } from "../../../base/deadline.js";
import { HarnessError, messageOf } from "../../../base/errors.js";
import { Pending } from "../../../base/pending.js";
import { HARNESS_LIMIT_MS, PING_LIMIT_MS } from "../../harness-limits.js";
import { type EngineAddress, engineAddresses } from "../reach/address.js";
import { EngineAgent } from "../reach/agent.js";
import { CALL_LIMIT_MS } from "./calls.js";

/** On all that a run creates, with the run's id as its value. */
export const RUN_LABEL = "fuzzy-monkey.run";

/** Beside it, with the identity of the run's controller as its value. */
export const OWNER_LABEL = "fuzzy-monkey.owner";

/** More at once make an engine no quicker, and it then takes too long over each. */
export const MAX_CALLS_AT_ONCE = 8;
/** The pulse must not wait behind work, and the wait for a node's end lasts as long as its life. */
const UNQUEUED = /^\/_ping|^\/containers\/[^/]+\/wait/;
const CREATING = /^\/(?:containers|volumes|networks)\/create/;

/** By endpoint, so that all the clusters of this process share the bound. */
const queues = new Map<string, LimitFunction>();

function queueOf({ endpoint }: EngineAddress): LimitFunction {
  const key = JSON.stringify(endpoint);
  const queue = queues.get(key) ?? pLimit(MAX_CALLS_AT_ONCE);
  queues.set(key, queue);
  return queue;
}

/** A client of one engine. */
export class Engine extends Docker {
  private readonly creations = new Pending();
  private mayCreate = true;

  /** Nothing is sent yet. */
  static at(address: EngineAddress): Engine {
    // dockerode reads DOCKER_HOST whatever it is told, and throws at some that Docker accepts.
    const { DOCKER_HOST } = process.env;
    delete process.env.DOCKER_HOST;
    try {
      return new Engine(address, new EngineAgent(address.endpoint));
    } finally {
      if (DOCKER_HOST !== undefined) process.env.DOCKER_HOST = DOCKER_HOST;
    }
  }

  private constructor(
    readonly address: EngineAddress,
    private readonly agent: EngineAgent,
  ) {
    super({ socketPath: "chosen by the agent", agent } as Docker.DockerOptions);
    const dial = this.modem.dial.bind(this.modem);
    const queue = queueOf(address);
    this.modem.dial = (request, answer) => {
      if (UNQUEUED.test(request.path)) return dial(request, answer);
      const creates = CREATING.test(request.path);
      if (creates && !this.mayCreate) return answer?.(new HarnessError("the run has ended"), null);
      const turn = queue(() => {
        const ended = deferred();
        dial(request, (error, result) => {
          ended.resolve();
          answer?.(error, result);
        });
        // A call that hangs gives up its place.
        return race(ended.promise, CALL_LIMIT_MS);
      }).catch((error: Error) => answer?.(error, null));
      if (creates) void this.creations.add(turn);
    };
  }

  /** What a message calls it. */
  get title(): string {
    return this.address.isOneOfSeveral ? `the Docker engine ${this.address.name}` : "the Docker engine";
  }

  /** Rejects, with advice, unless it is there to begin with. */
  async greet(): Promise<this> {
    await within(this.ping(), PING_LIMIT_MS, "its answer").catch((error: unknown) => {
      this.hangUp();
      const cause = messageOf(error).trim();
      const advice = this.address.isOneOfSeveral
        ? ""
        : " Start one, point DOCKER_HOST at one, or use --backend local.";
      throw new HarnessError(`no Docker engine answers at ${this.address.name} (${cause}).${advice}`);
    });
    return this;
  }

  async checkAlive(): Promise<void> {
    await within(this.ping(), PING_LIMIT_MS, "its answer").catch((error: unknown) => {
      throw new HarnessError(`${this.title} stopped answering\n${messageOf(error)}`);
    });
  }

  /** Refuses to create anything more, and waits for what is being created, which a listing would miss. */
  async stopCreating(): Promise<void> {
    this.mayCreate = false;
    await race(this.creations.ended(), HARNESS_LIMIT_MS);
  }

  /** Ends the calls that are under way, and any `ssh`. A later call connects again. */
  hangUp(): void {
    this.agent.destroy();
  }
}

export async function connectEngine(address = engineAddresses()[0]): Promise<Engine> {
  return Engine.at(address).greet();
}
