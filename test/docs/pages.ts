import { readdirSync, readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";
import { packageFile } from "../../src/base/package-files.js";

const names = readdirSync(packageFile("docs")).flatMap((name) =>
  name.endsWith(".md") ? `docs/${name}` : [],
);

/** Each page of the manual, with its blocks of code, its links and its headings' anchors. */
export const PAGES = ["README.md", ...names].map((file) => {
  const tokens = new MarkdownIt().parse(readFileSync(packageFile(file), "utf8"), {});
  const inline = tokens.flatMap(({ children }) => children ?? []);
  const titles = tokens.flatMap(({ type }, at) => (type === "heading_open" ? tokens[at + 1].content : []));
  return {
    file,
    blocks: tokens.flatMap(({ type, info, content, map }) => {
      const [language, name] = info.split(" ");
      return type === "fence" ? { language, name, content, place: `${file}:${map[0] + 1}` } : [];
    }),
    links: inline.flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []),
    anchors: titles.map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    ),
  };
});

export function blocksIn(language) {
  return PAGES.flatMap(({ blocks }) => blocks).filter((block) => block.language === language);
}
