/** What a run's folder has in place of a value that it must not hold. */
export const WITHHELD = "<withheld>";

/** Whether a variable or a setting is named as one that holds a secret. */
export function isSecretName(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1_$2");
  return (
    /pass(?:word|wd|phrase)|secret|token|credential|apikey|webhook|(?:^|[_-])(?:pass|pwd?|pin|key|auth|cookie|dsn|salt|private)(?:$|[_-])/i.test(
      words,
    ) && !/[_-](?:file|path|dir|name|user|mode|method|type|enabled)$/i.test(words)
  );
}

/** A small number, a duration, a size or a yes or no, which tells nobody anything. */
export function isTrivial(value: string): boolean {
  return /^(?:-?\d{1,6}(?:\.\d{1,3})? ?[A-Za-z%]{0,3}|true|false|yes|no|on|off|)$/.test(value);
}
