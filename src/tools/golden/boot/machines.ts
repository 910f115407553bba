import type { Backend, BackendHost, Image, Machine } from "../../../backends/backend.js";
import { type BackendName, createBackend } from "../../../backends/index.js";
import { newRunId } from "../../../cluster/cluster.js";
import { LogIntake } from "../../../cluster/log-intake.js";
import { LogStore } from "../../../log/store.js";

/** A machine on which one server after another is booted. Making one costs more than a short session does. */
export interface ServerMachine {
  readonly name: string;
  readonly machine: Machine;
  readonly intake: LogIntake;
  readonly store: LogStore;
  /** How many servers it has had. */
  life: number;
}

export type Host = Omit<BackendHost, "runId" | "onUdp">;

/** The machines of one backend. The backend is opened, and each slot made, when it is first needed. */
export class MachinePool {
  private readonly named = new Map<string, ServerMachine>();
  private readonly ofLanes = new Map<number, Promise<ServerMachine>>();
  private readonly store: LogStore;
  private backend: Backend | undefined;
  private opened: Promise<{ readonly backend: Backend; readonly intake: LogIntake }> | undefined;

  constructor(
    private readonly kind: BackendName,
    private readonly here: string,
    private readonly host: Host,
  ) {
    this.store = new LogStore((error) => host.onTrouble(error as Error));
  }

  /** A lane is one of the sessions that run side by side. `image` is the first that its slot runs. */
  of(lane: number, image: Image | undefined): Promise<ServerMachine> {
    const slot = this.ofLanes.get(lane) ?? this.add(lane + 1, image);
    this.ofLanes.set(lane, slot);
    return slot;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.ofLanes.values());
    await (await this.opened?.catch(() => undefined))?.intake.close();
    await this.backend?.close();
  }

  private async open(): Promise<{ backend: Backend; intake: LogIntake }> {
    const runId = newRunId();
    const backend = await createBackend(this.kind);
    this.backend = backend;
    const { server } = await backend.open({ ...this.host, runId, onUdp: () => {} });
    const directory = { named: (name: string) => this.named.get(name), at: () => undefined };
    return { backend, intake: new LogIntake(server, runId, this.store, directory, this.host.onTrouble) };
  }

  private async add(index: number, image: Image | undefined): Promise<ServerMachine> {
    this.opened ??= this.open();
    const { backend, intake } = await this.opened;
    const name = `g${index}`;
    const machine = await backend.add({
      name,
      index,
      portCount: 1,
      here: this.here,
      image,
      standalone: true,
    });
    const slot = { name, machine, intake, store: this.store, life: 0 };
    this.named.set(name, slot);
    return slot;
  }
}
