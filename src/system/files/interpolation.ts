// Compose's own variables: `$NAME`, `${NAME}`, and `${NAME:-default}` with its kin.
const MAX_NESTING = 32;
/** A variable can be made of others, and so double in size with each line. */
const MAX_CHARS = 1024 * 1024;

export type Variables = (name: string) => string | undefined;

/** Its message follows the name of the place. */
export class BadValue extends Error {}

/** The brace that closes a `${` whose text starts at `from`. */
function closingBrace(text: string, from: number): number {
  for (let [at, depth] = [from, 1]; at < text.length; at++) {
    if (text[at] === "{") depth++;
    else if (text[at] === "}" && --depth === 0) return at;
  }
  throw new BadValue("has a ${ that is never closed. For a plain $, write $$.");
}

/** A variable that has no value and no default is empty. */
export function interpolate(text: string, variables: Variables, depth = 0): string {
  if (depth > MAX_NESTING) throw new BadValue(`has variables nested more than ${MAX_NESTING} deep.`);
  const expand = (expression: string): string => {
    const [, name = "", colon, operator, word = ""] =
      /^([A-Za-z_]\w*)(?:(:?)([-+?])(.*))?$/s.exec(expression) ?? [];
    if (!name)
      throw new BadValue(
        `has \${${expression.slice(0, 80)}}, which Compose does not know. For a plain $, write $$.`,
      );
    const value = variables(name);
    const isSet = colon ? Boolean(value) : value !== undefined;
    const other = (): string => interpolate(word, variables, depth + 1);
    if (operator === "+") return isSet ? other() : "";
    if (isSet) return value ?? "";
    if (operator === "-") return other();
    if (operator === "?") throw new BadValue(`needs the variable ${name}${word ? `: ${other()}` : "."}`);
    return "";
  };
  const dollar = /\$(?:(\$)|([A-Za-z_]\w*)|\{)/g;
  let [result, at] = ["", 0];
  for (let found = dollar.exec(text); found; found = dollar.exec(text)) {
    const [, escaped, bare] = found;
    result += text.slice(at, found.index);
    if (escaped || bare) result += escaped ?? expand(bare ?? "");
    else {
      const end = closingBrace(text, dollar.lastIndex);
      result += expand(text.slice(dollar.lastIndex, end));
      dollar.lastIndex = end + 1;
    }
    at = dollar.lastIndex;
    if (result.length > MAX_CHARS) throw new BadValue("comes to more than 1 MiB.");
  }
  return result + text.slice(at);
}
