import type { Server } from "node:net";
import { deferred } from "../deadline.js";
import { FrameBuffer } from "../log/frame-buffer.js";
import type { Connection, Sender } from "../log/receiver.js";
import { SyslogReceiver } from "../log/receiver.js";
import { INFO } from "../log/record.js";
import type { LogStore } from "../log/store.js";
import { messageText } from "../log/text.js";
import { Markers } from "./markers.js";
import type { OutputTag } from "./output-tag.js";
import { parseOutputTag, STDERR_SEVERITY } from "./output-tag.js";

const DOCKER_PIECE_BYTES = 16 * 1024;

export interface Author {
  readonly name: string;
  readonly life: number;
}

export interface Directory {
  named(name: string): Author | undefined;
  /** The node that alone has this address or, failing that, this host name. */
  at(address: string, host: string | undefined): Author | undefined;
}

/** Turns what arrives over TCP into the records of a log: names each line's node and takes markers out. */
export class LogIntake {
  readonly markers = new Markers();
  private readonly receiver: SyslogReceiver;
  private readonly outputEnds = new Map<string, Promise<void>>();

  constructor(
    server: Server,
    private readonly runId: string,
    private readonly store: LogStore,
    private readonly directory: Directory,
  ) {
    this.receiver = new SyslogReceiver(server, (connection) => this.accept(connection));
  }

  /** Resolves once the output of the node's latest life has been read to its end. */
  async outputEnded(node: string): Promise<void> {
    await this.outputEnds.get(node);
  }

  close(): Promise<void> {
    return this.receiver.close();
  }

  /** A connection's first message shows whether it is a node's output or any other syslog sender. */
  private accept(connection: Connection): Sender {
    let sender: Sender | undefined;
    return {
      message: (header, body) => {
        if (!sender) {
          const tag = parseOutputTag(this.runId, header.app);
          if (tag) connection.framer.nulEndsFrame = false;
          sender = tag ? this.outputSender(tag) : this.syslogSender(connection.address);
        }
        sender.message(header, body);
      },
      closed: () => sender?.closed(),
    };
  }

  private syslogSender(address: string): Sender {
    return {
      message: ({ host, app, appIsGuess, severity }, body) => {
        if (this.markers.claim(body)) return;
        const author = this.directory.at(address, host);
        const [node, life] = [author?.name, author?.life ?? 0];
        const message = messageText(body);
        this.store.append({ node, life, stream: "syslog", app, appIsGuess, severity, message });
      },
      closed: () => {},
    };
  }

  private outputSender({ node, form }: OutputTag): Sender {
    const life = this.directory.named(node)?.life ?? 0;
    const ended = deferred();
    this.outputEnds.set(node, ended.promise);
    const unfinished = { stdout: new FrameBuffer(), stderr: new FrameBuffer() };
    const finish = (stream: "stdout" | "stderr", last?: Buffer): void => {
      const message = messageText(unfinished[stream].take(last));
      if (message) this.store.append({ node, life, stream, app: undefined, severity: INFO, message });
    };
    return {
      message: ({ severity }, body) => {
        const stream = severity === STDERR_SEVERITY ? "stderr" : "stdout";
        if (form === "pieces" && body.length === DOCKER_PIECE_BYTES) return unfinished[stream].add(body);
        // A marker may land in the middle of a line, which then goes on after it.
        const line = unfinished[stream].isEmpty ? body : unfinished[stream].take(body);
        const beforeMarker = this.markers.claim(line);
        if (beforeMarker) unfinished[stream].add(beforeMarker);
        else finish(stream, line);
      },
      closed: () => {
        finish("stdout");
        finish("stderr");
        ended.resolve();
      },
    };
  }
}
