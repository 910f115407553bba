import { find } from "./dom.js";

/** Shows only the lines of the chosen nodes that hold the text typed. The controller's stay, to tell the story. */
export function filterLog(log: HTMLDetailsElement): void {
  const [search, pane, output] = [
    find<HTMLInputElement>(log, "[type=search]"),
    find(log, ".lines"),
    find(log, "output"),
  ];
  const lines = [...pane.querySelectorAll<HTMLElement>("[data-node]")];
  log.addEventListener("input", () => {
    const nodes = new Set([...log.querySelectorAll<HTMLInputElement>(":checked")].map(({ value }) => value));
    const wanted = search.value.toLowerCase();
    for (const line of lines)
      line.hidden = !nodes.has(line.dataset.node ?? "") || !line.textContent?.toLowerCase().includes(wanted);
    const shown = lines.filter(({ hidden }) => !hidden).length;
    output.textContent = shown < lines.length ? `${shown} of ${lines.length} shown` : "";
  });
  const scrollToCause = (): void => {
    const hit = pane.querySelector<HTMLElement>(".hit");
    pane.scrollTop = hit ? hit.offsetTop - pane.clientHeight / 2 : pane.scrollHeight;
  };
  log.addEventListener("toggle", scrollToCause);
  if (log.open) scrollToCause();
}
