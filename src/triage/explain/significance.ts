// How likely a count of failures is if nothing but chance is at work.

const logFactorials = [0];

function logFactorial(n: number): number {
  for (let next = logFactorials.length; next <= n; next++)
    logFactorials.push((logFactorials[next - 1] ?? 0) + Math.log(next));
  return logFactorials[n] ?? 0;
}

function logChoose(n: number, k: number): number {
  return logFactorial(n) - logFactorial(k) - logFactorial(n - k);
}

/** Such terms rise and then fall, so once one is too small to matter, all later ones are. */
function sumOf(from: number, to: number, logTerm: (k: number) => number): number {
  let sum = 0;
  for (let k = from; k <= to; k++) {
    const term = Math.exp(logTerm(k));
    if (term < sum * Number.EPSILON) break;
    sum += term;
  }
  return Math.min(1, sum);
}

/** That `drawn` runs out of `all`, of which `failing` fail, hold at least `least` of those. */
export function hypergeometricTail(least: number, drawn: number, failing: number, all: number): number {
  return sumOf(
    Math.max(least, drawn + failing - all),
    Math.min(drawn, failing),
    (k) => logChoose(failing, k) + logChoose(all - failing, drawn - k) - logChoose(all, drawn),
  );
}

/** That at least `least` of `count` events, each at a moment of its own, fall within this share of the time. */
export function binomialTail(least: number, count: number, share: number): number {
  if (share >= 1 || least === 0) return 1;
  return sumOf(
    least,
    count,
    (k) => logChoose(count, k) + k * Math.log(share) + (count - k) * Math.log1p(-share),
  );
}
