import { open } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";

const BLOCK_BYTES = 1024 * 1024;
const SNIFFED_BYTES = 4096;
const OTHER_PACKINGS = {
  xz: /^fd377a585a/,
  zstd: /^28b52ffd/,
  bzip2: /^425a683.314159265359/,
  zip: /^504b0304/,
  lz4: /^04224d18/,
};
const [LF, CR] = [0x0a, 0x0d];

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
  while (head.length < 2 && head[0] !== LF) {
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

function transcoding(encoding: string): (chunks: Chunks) => Chunks {
  return async function* (chunks) {
    const decoder = new TextDecoder(encoding);
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  };
}

/** By its byte order mark or, without one, by the zero halves of the ASCII characters near its start. */
function utf16Of(head: Buffer): ((chunks: Chunks) => Chunks) | undefined {
  const start = head.subarray(0, SNIFFED_BYTES);
  const [even = 0, odd = 0] = [0, 1].map(
    (side) => start.filter((byte, at) => byte === 0 && at % 2 === side).length,
  );
  const [mark, enough] = [start.toString("hex", 0, 2), start.length / 16];
  if (mark === "fffe" || (odd > enough && odd > 4 * even && odd > 2)) return transcoding("utf-16le");
  return mark === "feff" || (even > enough && even > 4 * odd && even > 2)
    ? transcoding("utf-16be")
    : undefined;
}

function unpacking(head: Buffer): ((chunks: Chunks) => Chunks) | undefined {
  const magic = head.toString("hex", 0, 10);
  const [format] = Object.entries(OTHER_PACKINGS).find(([, start]) => start.test(magic)) ?? [];
  if (format)
    throw Object.assign(new Error(`it is packed with ${format}. Unpack it, or pipe it in`), {
      code: "PACKED",
    });
  return magic.startsWith("1f8b") ? gunzip : undefined;
}

async function* crToLf(chunks: Chunks): AsyncGenerator<Buffer> {
  for await (const chunk of chunks)
    yield Buffer.from(chunk.toString("latin1").replace(/\r\n?/g, "\n"), "latin1");
}

function endsLinesWithCr(head: Buffer): boolean {
  return !head.includes(LF) && head.subarray(0, -1).includes(CR);
}

/** A log as UTF-8 with LF or CRLF, however it was saved: gzipped, in UTF-16, or with CR alone. */
export function plainText(chunks: Chunks): Chunks {
  const unzipped = depending(chunks, unpacking);
  return depending(depending(unzipped, utf16Of), (head) => (endsLinesWithCr(head) ? crToLf : undefined));
}
