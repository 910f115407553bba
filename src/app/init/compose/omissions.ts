// What of a Compose project does not come over, in words for the user.
import type { Project } from "./project.js";
import type { Recipe } from "./recipe.js";

/** Each once, with the services that it is about. */
function recipeNotes(recipes: readonly Recipe[]): string[] {
  return [...new Set(recipes.flatMap(({ notes }) => notes))].map((note) => {
    const names = recipes.flatMap(({ name, notes }) => (notes.includes(note) ? name : []));
    return `${names.join(", ")}: ${note}`;
  });
}

function sharedVolumes(recipes: readonly Recipe[], { services }: Project): string[] {
  const uses = recipes.flatMap(({ name, count }) =>
    (services.get(name)?.volumes ?? []).flatMap(({ type, source }) =>
      type === "volume" && source ? Array<string>(Math.min(count, 2)).fill(source) : [],
    ),
  );
  const shared = new Set(uses.filter((source, at) => uses.indexOf(source) !== at));
  return [...shared].map(
    (source) => `not carried over: the sharing of the volume ${source}. Each node has its own.`,
  );
}

export function omissionsOf(recipes: readonly Recipe[], project: Project): string[] {
  const networksOf = ({ name }: Recipe): string[] =>
    Object.keys(project.services.get(name)?.networks ?? { default: {} });
  const isDivided = new Set(recipes.map((recipe) => networksOf(recipe).sort().join())).size > 1;
  return [
    ...project.notes,
    ...recipeNotes(recipes),
    ...sharedVolumes(recipes, project),
    ...(isDivided ? ["not carried over: separate networks. Every node reaches every other."] : []),
  ];
}
