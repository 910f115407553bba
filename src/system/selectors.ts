import picomatch from "picomatch";

interface Selectable {
  readonly name: string;
  readonly tags?: readonly string[];
}

const TAG = "tag:";

/** Whether a glob on names, or `tag:NAME`, stands for this test or audit. */
export function selects(selector: string, { name, tags = [] }: Selectable): boolean {
  return selector.startsWith(TAG)
    ? tags.includes(selector.slice(TAG.length))
    : picomatch.isMatch(name, selector);
}

/** What a mistyped selector may have meant. */
export function selectorsOf(items: readonly Selectable[]): string[] {
  return [...new Set(items.flatMap(({ name, tags = [] }) => [name, ...tags.map((tag) => TAG + tag)]))];
}
