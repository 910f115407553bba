// The report's script. The page is whole without it, but for the timeline and the filters.
import { find } from "./dom.js";
import { filterLog } from "./log-filter.js";
import { Timeline } from "./timeline.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const timelines = [...document.querySelectorAll<HTMLElement>(".timeline")].map((card) => ({
  first: Number(card.dataset.first),
  timeline: new Timeline(card, JSON.parse(find(card, "script").textContent ?? "")),
}));

for (const log of document.querySelectorAll<HTMLDetailsElement>("details.log")) filterLog(log);

function useTheme(isDark: boolean): void {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  for (const { timeline } of timelines) timeline.draw();
}

useTheme(prefersDark.matches);
prefersDark.addEventListener("change", ({ matches }) => useTheme(matches));
find(document, "#theme").addEventListener("click", () =>
  useTheme(document.documentElement.dataset.theme !== "dark"),
);

for (const link of document.querySelectorAll<HTMLElement>("a[data-show]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const place = Number(link.dataset.show);
    const found = timelines.findLast(({ first }) => first <= place);
    found?.timeline.reveal(place - found.first);
  });
}
