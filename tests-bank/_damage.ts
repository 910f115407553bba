import type { Node, TestContext } from "fuzzy-monkey";

type Damage = Parameters<Node["corrupt"]>[1];

/** A node that starts on a damaged file may refuse to. One that does not must pass the audits. */
export async function startDamaged(context: TestContext, damageOf: (bytes: number) => Damage): Promise<void> {
  const { pick, draw, log, signals, checkpoint } = context;
  const victim = await pick("victim", "up");
  await log.expect(signals.gone(victim), () => victim.stop());
  const files = (await victim.files()).filter(({ bytes }) => bytes > 0);
  const path = draw(
    "file",
    files.map((file) => file.path),
  );
  victim.mayFail();
  await victim.corrupt(path, damageOf(files.find((file) => file.path === path)?.bytes ?? 1));
  await victim.start();
  await checkpoint();
  // The damage may lie where nothing has looked yet, so no later test is left with it.
  await victim.stop();
  await context.heal();
  await victim.loseData();
  await log.expect(signals.back(victim), () => victim.start());
}
