// The import rules. `npm run lint` holds the code to them.

/** Each folder of src/ imports only those before it. */
const LAYERS = "base log history backends cluster faults system journal run triage report tools app".split(
  " ",
);

const forbid = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    forbid("no-cycle", {}, { circular: true }),
    ...LAYERS.map((layer, at) =>
      forbid(
        "layers",
        { path: `^src/${layer}/` },
        { path: "^src/", pathNot: `^src/(${LAYERS.slice(0, at + 1).join("|")})/` },
      ),
    ),
    forbid(
      "no-particular-system",
      { path: "^src/" },
      { path: "^(systems|tests-bank|audits|clients|test|bench)/" },
    ),
    forbid(
      "no-particular-backend",
      { path: "^src/", pathNot: "^src/backends/" },
      { path: "^src/backends/(?!linux/)[^/]+/" },
    ),
    forbid(
      "backends-apart",
      { path: "^src/backends/([^/]+)/" },
      { path: "^src/backends/(?!linux/|$1/)[^/]+/" },
    ),
    forbid(
      "public-entry-only",
      { path: "^(systems|tests-bank|audits|clients)/" },
      { path: "^(src|generated|dist)/", pathNot: "^dist/src/(tools/field/)?index\\." },
    ),
  ],
  options: {
    parser: "swc",
    doNotFollow: { path: "^(node_modules|dist)/" },
    exclude: { path: "^systems/[^/]+/dist/" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "default"] },
  },
};
