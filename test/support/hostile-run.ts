import { monkey } from "./monkey.js";
import { OBEDIENT, TELL, TURN, testFile, toy } from "./toy.js";

const PRINTED = String.raw`ERROR: </pre></script><script>window.hacked=1</script><img src=x onerror="window.hacked=1"> ]]> & <!-- \140\140\140\140 [a](b) | \001 \033]0;title\007 \033[2J \377 \302\233 \357\277\277 \342\200\256`;
/** How every output shows the end of that line. */
export const ESCAPED = String.raw`\x01 \x1b]0;title\x07 \x1b[2J ${"\ufffd"} \x9b \uffff \u202e`;

/** A real run with a pass, an Oh Darn that would harm any careless output, and a missing line. */
export function hostileRun() {
  const body = `${TELL} ${TURN}
    if (turn === 1) await log.expect("^in time", () => tell(n, "sleep 3.1; echo in time"), { timeout: "6s" });
    if (turn === 2) { await cluster.all[2].pause(); await tell(cluster.all[1], "echo bystander"); await tell(n, ". " + n.dir + "/say"); }
    if (turn === 3) await log.expect(["^came", "^lost <b>"], () => tell(n, "echo came; echo 'lost <i>'"), { timeout: "1s" });`;
  const files = { ...testFile(body), say: `printf '${PRINTED}\\n'` };
  const cwd = toy({ name: "<a>`", start: `cp {here}/say {dir}; ${OBEDIENT}` }, files);
  const hook = 'printf "%s\\n" "$FUZZY_MONKEY_MESSAGE" >>hook.txt';
  return monkey(
    1,
    ["run", "--sequence", "mine", "--iterations", "3", "--seed", "</title>", "--on-failure", hook],
    { cwd },
  );
}
