// A workload's `client` that names a file of `clients/`.

import { join, parse } from "node:path";
import { z } from "zod";
import { packageFile } from "../base/package-files.js";
import { keys, oneOrList } from "../base/schema/shapes.js";
import { type Path, type Problem, parseSource, refuse, type Source } from "../base/schema/source.js";
import { callback, flag, oneOf, text } from "../base/schema/values.js";
import { suggest } from "../base/spelling.js";
import { fillText } from "../base/template.js";
import { MODEL_NAMES } from "../history/checkers/index.js";
import { filesIn } from "./files/bank-files.js";
import { readModule } from "./files/module-source.js";
import { type Names, placeholderProblems } from "./placeholders.js";
import type { Workload, WrittenWorkload } from "./schema/workload.js";
import type { ClientContext, ClientSpec } from "./workload-api.js";

const clientSchema = keys("a key of a client", {
  types: z.array(oneOf("a type of workload", MODEL_NAMES)),
  options: z.record(z.string(), z.union([text, oneOrList(text)])),
  follow: flag.optional(),
  connect: callback<ClientSpec["connect"]>("unknown"),
});

function optionProblems(given: Readonly<Record<string, string>>, spec: ClientSpec, names: Names): Problem[] {
  const known = ["port", ...Object.keys(spec.options)];
  return Object.entries(given).flatMap(([option, value]) => {
    const isNumber = /^[1-9]\d*$/.test(value) && Number(value) < 2 ** 16;
    const values = option === "port" && !isNumber ? names.ports : spec.options[option];
    const messages = !known.includes(option)
      ? [`is not an option of this client. ${suggest(option, known)}`]
      : typeof values === "object" && !values.includes(value) && (option === "port" || !value.includes("{"))
        ? [
            `is "${value}", which is not ${option === "port" ? "a port" : "one of its values"}. ${suggest(value, values)}`,
          ]
        : placeholderProblems(value, "build", names);
    return messages.map((message) => ({ path: [option], message }));
  });
}

/** Its connections go to this port, unless it names another. */
function onPort(context: ClientContext, port: string | undefined): ClientContext {
  if (port === undefined) return context;
  const numberAt = (to = context.node): number => to.ports[port] ?? Number(port);
  return {
    ...context,
    dial: (own, to) => context.dial(own ?? numberAt(to), to),
    forward: (own, to) => context.forward(own ?? numberAt(to), to),
  };
}

/** A file beside the description comes before the shipped one of the same name. */
export async function resolveClient(
  { client, type, follow }: WrittenWorkload,
  { source, path, here }: { readonly source: Source; readonly path: Path; readonly here: string },
  names: Names,
): Promise<Pick<Workload, "client" | "follow">> {
  if (typeof client !== "object" || !type)
    return { client: typeof client === "function" ? client : undefined, follow };
  const { name, ...given } = client;
  const files = [join(here, "clients"), packageFile("dist", "clients")].flatMap(filesIn);
  const file = files.find((one) => parse(one).name === name);
  const complain = (problems: readonly Problem[]): void =>
    refuse(
      source,
      problems.map((problem) => ({ ...problem, path: [...path, "client", ...problem.path] })),
    );
  const known = files.map((one) => parse(one).name);
  if (!file)
    complain([{ path: [], message: `is "${name}", which is not a client. ${suggest(name, known)}` }]);
  const spec = parseSource(await readModule(file ?? ""), clientSchema);
  const unserved = { path: [], message: `serves the types ${spec.types.join(", ")}, and not ${type}.` };
  complain([...(spec.types.includes(type) ? [] : [unserved]), ...optionProblems(given, spec, names)]);
  const connect = async (context: ClientContext): Promise<unknown> => {
    const options = Object.entries(spec.options).map(([option, values]) => {
      const value = fillText(
        given[option] ?? [values].flat()[0] ?? "",
        (setting) => context.settings[setting] ?? "",
      );
      if (typeof values === "object" && !values.includes(value))
        throw new Error(
          `"${value}" is not a value of the client's option ${option}. ${suggest(value, values)}`,
        );
      return [option, value];
    });
    return (await spec.connect(onPort(context, given.port), Object.fromEntries(options)))[type];
  };
  return { client: connect, follow: follow ?? spec.follow };
}
