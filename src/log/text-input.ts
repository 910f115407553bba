import { open } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

const BLOCK_BYTES = 1024 * 1024;
type Chunks = AsyncIterable<Buffer>;

/** A regular file's bytes. The next chunk is read meanwhile, over the one before. */
export async function* fileChunks(path: string): AsyncGenerator<Buffer> {
  const file = await open(path, "r");
  let spare: Buffer = Buffer.allocUnsafe(BLOCK_BYTES);
  let reading = file.read(Buffer.allocUnsafe(BLOCK_BYTES) as Buffer, 0, BLOCK_BYTES);
  try {
    for (let { buffer, bytesRead } = await reading; bytesRead > 0; { buffer, bytesRead } = await reading) {
      reading = file.read(spare, 0, BLOCK_BYTES);
      reading.catch(() => {});
      spare = buffer;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** Shows `choose` the first two bytes or more, and passes all the chunks through what it picks. */
async function* depending(
  chunks: Chunks,
  choose: (head: Buffer) => ((all: Chunks) => Chunks) | undefined,
): AsyncGenerator<Buffer> {
  const iterator = chunks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 2 && head.toString() !== "\n") {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  const all = (async function* () {
    yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  })();
  yield* choose(head)?.(all) ?? all;
}

function gunzip(chunks: Chunks): Chunks {
  const copies = (async function* () {
    for await (const chunk of chunks) yield Buffer.from(chunk);
  })();
  // An error reaches the reader of the last stream.
  return pipeline(
    Readable.from(copies, { objectMode: false }),
    createGunzip({ chunkSize: BLOCK_BYTES }),
    () => {},
  );
}

function decoding(head: Buffer): ((chunks: Chunks) => Chunks) | undefined {
  const encoding = getBOMEncoding(head) ?? "utf-8";
  // In what is not text no pattern would match, and it would pass for a clean log.
  if (encoding === "utf-8" && /^\0*[^\0\n]+\0/.test(head.toString("latin1", 0, 100)))
    throw Object.assign(new Error("it is not UTF-8 text. Unpack or convert it, and pipe it in"), {
      code: "NOT_TEXT",
    });
  if (encoding === "utf-8") return undefined;
  return async function* (chunks) {
    const decoder = new TextDecoder(encoding);
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  };
}

/** A log as UTF-8, also where it is gzipped, or in another encoding that a byte order mark names. */
export function plainText(chunks: Chunks): Chunks {
  return depending(
    depending(chunks, (head) => (head.toString("hex", 0, 2) === "1f8b" ? gunzip : undefined)),
    decoding,
  );
}
