// Which test files each suite has, as arguments for picomatch. A new file is an integration test until it is listed.

/** These need no root and no program but Node.js and a shell. */
const QUICK = [
  "{log,system,journal}/*",
  "backends/loopback.*",
  "capture/format.*",
  "cluster/{processes,wire}.*",
  "disk/{power-loss,sync-detector}.*",
  "docker/{folder-archive,relay}.*",
  "docs/*",
  "field/{decisions,interfaces}.*",
  "golden/{file,transcripts}.*",
  "history/{checkers,guarantees,transactions}.*",
  "init/{inference,text}.*",
  "instrument/{behaviour,explain,schemes}.*",
  "kubernetes/{description,log-position}.*",
  "report/trends.*",
  "run/{audit-rules,decisions,growth,shards}.*",
  "ssh/{description,parsers}.*",
  "systems/demo-sample.*",
  "triage/{guide,node-mapping,search}.*",
];

/** These run under scripts/with-kubernetes. */
const ON_KUBERNETES = ["kubernetes/sample.*", "kubernetes/matrix/*"];

export const SUITES = {
  quick: [QUICK],
  integration: ["**", { ignore: [...QUICK, "matrix/*", ...ON_KUBERNETES] }],
  all: ["**", { ignore: ON_KUBERNETES }],
  kubernetes: [ON_KUBERNETES[0]],
  "kubernetes-matrix": [ON_KUBERNETES[1]],
};
