import type { BackendType } from "../backend-type.js";

/** An absolute path, or one beside the description, but for the files in `/tmp` that each node has to itself. */
const SHARED_PATH = /^(\/(?!(var\/)?tmp\/[^/]+$)|\{here\})/;

export const localType: BackendType = {
  problems: ({ roles, members }, pathTo) =>
    roles.flatMap((role) =>
      role.logFiles.flatMap((path, at) =>
        members.length > 1 && SHARED_PATH.test(path) && !/\{(node|index)\}/.test(path)
          ? {
              path: [...pathTo(role, "logFiles"), at],
              message: "is one file for all local nodes. Put {dir} or {node} in it.",
            }
          : [],
      ),
    ),
  create: async () => (await import("./backend.js")).LocalBackend.probe(),
  examine: async (faultsNeeding) => (await import("./doctor.js")).examineMachine(faultsNeeding),
  leftovers: async () => (await import("./home.js")).localClusters(),
};
