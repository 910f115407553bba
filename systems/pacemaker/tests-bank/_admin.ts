import { type Node, pattern, type TestContext } from "fuzzy-monkey";

/** Runs one of Pacemaker's tools, which has to succeed. */
export async function admin(node: Node, ...words: readonly string[]): Promise<string> {
  const { status, stdout, stderr } = await node.exec(words);
  if (status !== 0) throw new Error(`${words.join(" ")} gave ${status} on ${node}: ${stderr}`);
  return stdout.trim();
}

export function setOption(node: Node, name: string, value: string): Promise<string> {
  return admin(node, "crm_attribute", "--type", "crm_config", "--name", name, "--update", value);
}

export function stateFile(resource: string): string {
  return `/run/Dummy-${resource}.state`;
}

export async function hostOf({ cluster }: Pick<TestContext, "cluster">, resource: string): Promise<Node> {
  for (const node of cluster.up)
    if ((await node.exec(["test", "-e", stateFile(resource)])).status === 0) return node;
  throw new Error(`${resource} runs nowhere, although the audits held`);
}

export function result(operation: string, resource: string, node?: Node): RegExp {
  return node
    ? pattern`Result of ${operation} operation for ${resource} on ${node}: ok`
    : pattern`Result of ${operation} operation for ${resource} on \S+: ok`;
}

export const IDLE = /State transition \w+ -> S_IDLE/;
