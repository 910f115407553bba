// `sync` and `syncfs` never reach a FUSE server. But they make the kernel write back dirty pages, so a helper keeps
// one page of a hidden file on each disk dirty, and a write of that page stands for a sync of the whole disk.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { type Deferred, deferred, race } from "../../../base/deadline.js";
import { OWN_PREFIX } from "./terms.js";

export const SENTINEL_NAMES: readonly string[] = ["a", "b"].map(
  (letter) => `${OWN_PREFIX}sentinel-${letter}`,
);
/** The kernel writes a page back by itself after 30 s. Before that, the other of the two files takes over. */
const RENEWAL_MS = 10_000;
const MOST_BLIND_MS = 1000;

const GENERIC_CALLS = [222, 215, 63, 267, 44];
/** The numbers of mmap, munmap, read, syncfs and fstatfs. */
export const SYSTEM_CALLS: Readonly<Record<string, readonly number[]>> = {
  x64: [9, 11, 0, 306, 138],
  ...{ arm64: GENERIC_CALLS, riscv64: GENERIC_CALLS, loong64: GENERIC_CALLS },
};

// Node cannot map a file. Each command ends with a request to the disk, which queues behind all earlier ones.
const HELPER = String.raw`
my ($mmap, $munmap, $read, $syncfs, $fstatfs) = map { 0 + $_ } @ARGV;
open my $zero, "<", "/dev/zero" or die "$!\n";
$| = 1;
my (%file, %page);
while (<STDIN>) {
  my ($command, $path) = /^(\w+) (.*)/;
  if (!$file{$path}) {
    open $file{$path}, "+<", $path or die "$path: $!\n";
    ($page{$path} = syscall $mmap, 0, 1, 3, 1, fileno $file{$path}, 0) != -1 or die "$path: $!\n";
  }
  syscall $syncfs, fileno $file{$path} if $command eq "sync";
  syscall($read, fileno $zero, $page{$path}, 1) == 1 or die "$path: $!\n" if $command =~ /sync|dirty/;
  syscall $munmap, delete $page{$path}, 1 if $command eq "close";
  syscall $fstatfs, fileno $file{$path}, my $answer = "\0" x 256;
  close delete $file{$path} if $command eq "close";
  print "\n";
}`;

/** The one process that holds the hidden files of all of a server's disks. */
export class SentinelHolder {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting: Deferred<void>[] = [];
  private failure: Error | undefined;

  constructor(onFailure: (error: Error) => void) {
    const numbers = (SYSTEM_CALLS[process.arch] ?? []).map(String);
    this.child = spawn("perl", ["-e", HELPER, ...numbers], { env: { PATH: process.env.PATH } });
    let complaint = "";
    this.child.stderr.on("data", (chunk: Buffer) => {
      complaint += chunk.toString();
    });
    this.child.stdin.on("error", () => {});
    createInterface({ input: this.child.stdout }).on("line", () => this.waiting.shift()?.resolve());
    const fail = (): void => {
      this.failure = new Error(`its Perl helper ended ${complaint}`.trim());
      for (const call of this.waiting.splice(0)) call.reject(this.failure);
      onFailure(this.failure);
    };
    this.child.on("error", fail).on("close", fail);
  }

  /** `sync` has the kernel write back the disk's other pages, before it makes this one dirty. */
  tell(command: "sync" | "dirty" | "drain" | "close", path: string): Promise<void> {
    if (this.failure) return Promise.reject(this.failure);
    const call = deferred();
    this.waiting.push(call);
    this.child.stdin.write(`${command} ${path}\n`);
    return call.promise;
  }
}

/** Watches one disk. A sync cannot be seen while no page is dirty, so all that is written meanwhile counts as synced. */
export class SyncDetector {
  /** The hidden files whose write-back means a sync, the latest last. */
  private watched: string[] = [];
  private renewing: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isSynced = false;
  private sight: Deferred<void> | undefined;
  private isClosed = false;

  constructor(
    private readonly holder: SentinelHolder,
    private readonly mountPoint: string,
    private readonly listener: { onSync(): void; onTrouble(error: unknown): void },
  ) {}

  get isBlind(): boolean {
    return this.sight !== undefined;
  }

  /** Not for long, as the helper may be waiting for the very page that a write has locked. */
  async awaitSight(): Promise<void> {
    if (this.sight) await race(this.sight.promise, MOST_BLIND_MS);
  }

  start(): Promise<void> {
    this.timer = setInterval(() => this.renew().catch(this.listener.onTrouble), RENEWAL_MS);
    return this.renew();
  }

  wasWrittenBack(name: string): void {
    if (!this.watched.includes(name) || this.isClosed) return;
    this.isSynced = true;
    this.sight ??= deferred();
    this.renew().catch(this.listener.onTrouble);
  }

  /** Resolves once all that the kernel has queued for the disk has been served, and any sync among it has counted. */
  async drain(): Promise<void> {
    await this.tell("drain", this.watched.at(-1));
    await this.renewing;
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    this.isClosed = true;
    await this.renewing;
    await this.tell("close", this.watched.pop());
  }

  private renew(): Promise<void> {
    this.renewing ??= this.changeFiles();
    return this.renewing;
  }

  private async changeFiles(): Promise<void> {
    do {
      const [[old], wasSynced] = [this.watched, this.isSynced];
      const fresh = SENTINEL_NAMES.find((name) => name !== old) ?? "";
      this.isSynced = false;
      // The helper's own sync may write the old page back, and that must not call for yet another.
      this.watched = wasSynced ? [fresh] : [...this.watched, fresh];
      await this.tell(wasSynced ? "sync" : "dirty", fresh);
      this.watched = [fresh];
      if (wasSynced) this.listener.onSync();
      if (!this.isSynced) {
        this.sight?.resolve();
        this.sight = undefined;
      }
      await this.tell("close", old);
    } while (this.isSynced && !this.isClosed);
    this.renewing = undefined;
  }

  private async tell(
    command: Parameters<SentinelHolder["tell"]>[0],
    name: string | undefined,
  ): Promise<void> {
    if (name) await this.holder.tell(command, `${this.mountPoint}/${name}`);
  }
}
