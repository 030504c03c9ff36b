/** Which top-level folder may import which. docs/architecture.md explains it. */
const MAY_IMPORT = {
  contract: [],
  domain: ["contract"],
  db: ["domain", "contract"],
  broker: ["db", "domain", "contract"],
  api: ["broker", "domain", "contract"],
  amqp: ["broker", "domain", "contract"],
  server: ["api", "amqp", "broker", "db", "domain", "contract"],
  components: ["contract"],
  app: ["components", "contract"],
  client: ["contract"],
  cli: ["client", "server", "contract"],
};
const SOURCE = `^(${Object.keys(MAY_IMPORT).join("|")})(/|$)`;
const GROUND = "ground|access";

const onlyImports = (name, from, allowed) => ({
  name,
  severity: "error",
  from: { path: from },
  to: {
    path: "^(?!node_modules|package[.]json)[^/]+/",
    pathNot: allowed,
    dependencyTypesNot: ["core"],
    couldNotResolve: false,
  },
});

module.exports = {
  forbidden: [
    { name: "no-circle-of-files", severity: "error", from: { path: SOURCE }, to: { circular: true } },
    {
      name: "no-circle-of-folders",
      severity: "error",
      scope: "folder",
      from: { path: SOURCE },
      to: { circular: true },
    },
    ...Object.entries(MAY_IMPORT).map(([folder, others]) =>
      onlyImports(`${folder}-imports-downwards`, `^${folder}/`, `^(${[folder, ...others].join("|")})/`),
    ),
    onlyImports("ground-knows-no-engine", `^broker/(${GROUND})/`, `^(broker/(${GROUND})|db|domain|contract)/`),
    {
      name: "engine-subfolders-stand-below-it",
      severity: "error",
      from: { path: "^broker/engine/[^/]+/" },
      to: { path: "^broker/engine/[^/]+$" },
    },
    onlyImports("engine-knows-no-feature", "^broker/engine/", `^(broker/(${GROUND}|engine)|db|domain|contract)/`),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "node_modules|[.]mjs$" },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};
