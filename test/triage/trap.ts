import { OBEDIENT, TELL, testFile, toy } from "../support/toy.js";

export const COMPLAINT = "ERROR: <b>sprung</b> `now`";

/** A toy cluster whose node complains when `spring` follows `arm` on it, unless `--set bug=off`. */
export function trapCluster(keys = {}, isDue = "true") {
  const own = (name, body) =>
    testFile(`${TELL} const victim = await pick("victim"); ${body}`, 'tags: ["own"],', name);
  const order = JSON.stringify(`echo '${COMPLAINT}'`);
  return toy(
    { start: OBEDIENT, settings: { bug: "on" }, aftermath: "0ms", ...keys },
    {
      ...own("arm", 'await tell(victim, "armed=1; echo armed");'),
      ...own("idle", 'await delay("rest", "0ms", "30ms"); draw("mood", ["a", "b", "c"]);'),
      ...own(
        "spring",
        `if (settings.bug === "on" && ${isDue}) await tell(victim, 'test "$armed" && ' + ${order} + '; armed=');`,
      ),
    },
  );
}

export const words = (text) => text.split(" ");
export const RANDOM_RUN = "run --only tag:own --seed far --until-fail --out r";
export const lastLineOf = (run) => JSON.parse(run.stdout.trim().split("\n").at(-1));
