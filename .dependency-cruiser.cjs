/** The layers of `docs/architecture.md`, lowest first. A folder imports only from those before it. */
const layers = ["support", "isa", "ir", "mir", "analysis", "mc", "object", "passes", "emulator"];

module.exports = {
  forbidden: [
    ...layers.map((layer, index) => ({
      name: `${layer}-imports-lower-layers`,
      severity: "error",
      from: { path: `^src/${layer}/` },
      to: { path: "^src/", pathNot: `^src/(${layers.slice(0, index + 1).join("|")})/` },
    })),
    {
      name: "emulator-is-independent-of-the-compiler",
      severity: "error",
      from: { path: "^src/emulator/" },
      to: { path: "^src/(ir|mir|analysis|passes)/" },
    },
    {
      name: "pure-core",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/cli/" },
      to: { dependencyTypes: ["core"] },
    },
    {
      name: "no-cycles-at-run-time",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
