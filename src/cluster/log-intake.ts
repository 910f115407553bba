import type { Server } from "node:net";
import { deferred } from "../deadline.js";
import { extend } from "../log/line-splitter.js";
import type { Connection, Sender } from "../log/receiver.js";
import { SyslogReceiver, unpadded } from "../log/receiver.js";
import type { Bytes, Origin } from "../log/record.js";
import { INFO } from "../log/record.js";
import type { LogStore } from "../log/store.js";

import { Markers } from "./markers.js";
import type { OutputTag } from "./output-tag.js";
import { parseOutputTag, STDERR_SEVERITY } from "./output-tag.js";

const DOCKER_PIECE_BYTES = 16 * 1024;
/** Longer than any marker. */
const MARKER_ROOM = 100;

export interface Author {
  readonly name: string;
  readonly life: number;
}

export interface Directory {
  named(name: string): Author | undefined;
  /** The node that alone has this address or, failing that, this host name. */
  at(address: string, host: string | undefined): Author | undefined;
}

interface Output {
  readonly origin: Origin;
  unfinished: Bytes;
  /** The end of the unfinished line. It is kept even if the line is too long, since a marker may start in it. */
  tail: Bytes;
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

  /** A connection's first message shows whether a backend forwards on it, or any other syslog sender. */
  private accept({ address, framer }: Connection): Sender {
    let sender: Sender | undefined;
    return {
      message: (header, body) => {
        if (!sender) {
          const tag = parseOutputTag(this.runId, header.app);
          if (tag) framer.guessesLineEnds = false;
          sender = !tag
            ? this.syslogSender(address)
            : tag.form === "files"
              ? this.fileSender(tag)
              : this.outputSender(tag);
        }
        sender.message(header, body);
      },
      closed: () => sender?.closed?.(),
    };
  }

  private syslogSender(address: string): Sender {
    let known: { readonly host: string | undefined; readonly author: Author | undefined } | undefined;
    return {
      message: (header, body) => {
        if (this.markers.claim(body) !== undefined) return;
        const { host, app, severity, lead } = header;
        if (!known?.author || known.host !== host) known = { host, author: this.directory.at(address, host) };
        const { author } = known;
        this.store.append(
          { node: author?.name, life: author?.life ?? 0, stream: "syslog", app, severity, lead },
          unpadded(header, body),
        );
      },
    };
  }

  private fileSender({ node }: OutputTag): Sender {
    const author = this.directory.named(node);
    return {
      message: ({ host: app }, body) => {
        if (!body || this.markers.claim(body) !== undefined) return;
        this.store.append({ node, life: author?.life ?? 0, stream: "file", app, severity: INFO }, body);
      },
    };
  }

  private outputSender({ node, form }: OutputTag): Sender {
    const life = this.directory.named(node)?.life ?? 0;
    const ended = deferred();
    this.outputEnds.set(node, ended.promise);
    const [stdout, stderr] = (["stdout", "stderr"] as const).map(
      (stream): Output => ({
        origin: { node, life, stream, app: undefined, severity: INFO },
        unfinished: "",
        tail: "",
      }),
    ) as [Output, Output];
    const finish = (output: Output): void => {
      const line = extend(output.unfinished, output.tail);
      output.unfinished = "";
      output.tail = "";
      if (line) this.store.append(output.origin, line);
    };
    return {
      message: ({ severity }, body) => {
        const output = severity === STDERR_SEVERITY ? stderr : stdout;
        const text = output.tail + body;
        // A marker may land in the middle of a line, which then goes on after it.
        const goesOn =
          form === "pieces" && body.length === DOCKER_PIECE_BYTES ? text : this.markers.claim(text);
        output.tail = goesOn?.slice(-MARKER_ROOM) ?? text;
        if (goesOn === undefined) finish(output);
        else output.unfinished = extend(output.unfinished, goesOn.slice(0, -MARKER_ROOM));
      },
      closed: () => {
        finish(stdout);
        finish(stderr);
        ended.resolve();
      },
    };
  }
}
