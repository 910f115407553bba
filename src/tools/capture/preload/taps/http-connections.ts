// `node:http` keeps a server's connections in native code, ordered by a clock of its own and by their addresses in memory.

import { binding, type Fn, type Native } from "../internals.js";
import { patch } from "../patch.js";
import type { Tape } from "../tape.js";
import { knownLink } from "./handles.js";

interface Parser {
  readonly socket?: { readonly _handle?: object };
}

const nameOf = ({ socket }: Parser): string => knownLink(socket?._handle)?.name ?? "";

function inOrder(parsers: unknown): Parser[] {
  const named = (parsers as Parser[]).map((parser) => ({ parser, name: nameOf(parser) }));
  return named
    .sort((a, b) => a.name.length - b.name.length || Number(a.name > b.name) - Number(a.name < b.name))
    .map(({ parser }) => parser);
}

export function tapHttpConnections(tape: Tape): void {
  const { prototype } = binding<{ ConnectionsList: Native }>("http_parser").ConnectionsList;
  const all = Reflect.get(prototype, "all") as Fn;
  for (const name of ["all", "idle", "active"])
    patch(
      prototype,
      name,
      (real) =>
        function () {
          return inOrder(real.call(this));
        },
    );
  patch(
    prototype,
    "expired",
    (real) =>
      function (...args) {
        if (tape.isOutside) return real.apply(this, args);
        let expired: Parser[] | undefined;
        const names = tape.call("http.expired", [], () => {
          expired = inOrder(real.apply(this, args));
          return expired.map(nameOf);
        });
        return expired ?? inOrder(all.call(this)).filter((parser) => names.includes(nameOf(parser)));
      },
  );
}
