// Builds the client into dist/client, which is both `glassmq/client` and the package `glassmq-client`.
// Usage: node client/build.mjs [FOLDER] [--pack]. With --pack it also writes the tarball into the current folder.
import { execFileSync, execSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { provideDependencies } from "../scripts/provide.mjs";

const { values: flags, positionals } = parseArgs({ options: { pack: { type: "boolean" } }, allowPositionals: true });
if (flags.pack) await provideDependencies();
const { build } = await import("esbuild");

const root = fileURLToPath(new URL("..", import.meta.url));
const out = resolve(positionals[0] ?? join(root, "dist/client"));
const read = (...path) => readFileSync(join(...path), "utf8");
const rewrite = (file, change) => writeFileSync(file, change(read(file)));
const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

/** Returns the libraries that went into the bundle. */
async function bundle(entry, file, options) {
  const common = { absWorkingDir: root, bundle: true, platform: "node", target: "node20", metafile: true };
  const { metafile } = await build({ ...common, entryPoints: [entry], outfile: join(out, file), ...options });
  const names = Object.keys(metafile.inputs).map((input) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input)?.[1]);
  return [...new Set(names.filter(Boolean))];
}

/** Replaces the in-memory broker by a function that loads its file, so that only unit tests pay for it. */
function lazyMemoryApi(format) {
  const load = format === "esm" ? "createRequire(import.meta.url)" : "require";
  const contents = `import { createRequire } from "node:module";
    export const createMemoryApi = (...options) => ${load}("./memory.cjs").createMemoryApi(...options);`;
  const setup = (plugin) => plugin.onLoad({ filter: /client.memory.api\.ts$/ }, () => ({ contents }));
  return { name: "lazy-memory-api", setup };
}

async function buildCode() {
  for (const [format, file] of Object.entries({ esm: "index.js", cjs: "index.cjs" })) {
    const options = { format, plugins: [lazyMemoryApi(format)], external: ["./memory.cjs"] };
    const [library] = await bundle("client/index.ts", file, options);
    if (library) throw new Error(`The client must have no dependencies, but it imports ${library}.`);
  }
  // The UMD build of jsonc-parser cannot be bundled.
  const options = { format: "cjs", minify: true, mainFields: ["module", "main"] };
  const libraries = await bundle("client/memory/api.ts", "memory.cjs", options);
  const licences = libraries.map((name) => {
    const folder = join(root, "node_modules", name);
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `memory.cjs contains ${name}, under this licence:\n\n${read(folder, file)}`;
  });
  writeFileSync(join(out, "LICENSE"), [read(root, "LICENSE"), ...licences].join("\n\n"));
}

function buildTypes() {
  const types = join(out, "types");
  const tsc = join(root, "node_modules/@typescript/native/bin/tsc");
  execFileSync(process.execPath, [tsc, "-p", join(root, "client/tsconfig.json"), "--outDir", types], {
    stdio: "inherit",
  });
  // The contract's declarations name zod, and only three that do not are part of the client's own.
  for (const file of readdirSync(join(types, "contract"))) {
    if (!["problem.d.ts", "refusals.d.ts", "states.d.ts"].includes(file))
      rmSync(join(types, "contract", file), { recursive: true });
  }
  // Older compilers resolve only ".js" in a declaration's imports.
  for (const file of filesIn(types, ".d.ts")) rewrite(file, (text) => text.replaceAll('.ts"', '.js"'));
  // As CommonJS, the one set of declarations can be both required and imported.
  writeFileSync(join(types, "package.json"), '{ "type": "commonjs" }\n');
  for (const file of ["index.d.ts", "index.d.cts"]) {
    writeFileSync(join(out, file), 'export * from "./types/client/index.js";\n');
  }
}

/** The manual and the examples go along, so that their links work, with this package's name in their imports. */
function copyDocs() {
  for (const folder of ["docs", "examples"]) {
    cpSync(join(root, folder), join(out, folder), {
      recursive: true,
      filter: (path) => !/images|__pycache__/.test(path.slice(root.length)),
    });
  }
  const fromTop = (text) => text.replace(/\]\((?!https?:|#)/g, "](docs/").replaceAll("](docs/../", "](");
  writeFileSync(join(out, "README.md"), fromTop(read(root, "docs/client.md")));
  for (const file of [...filesIn(out, ".md"), ...filesIn(join(out, "examples"), ".ts")]) {
    rewrite(file, (text) => text.replaceAll('"glassmq/client"', '"glassmq-client"'));
  }
  // A link to a picture or to the broker's source keeps only its words.
  for (const page of filesIn(out, ".md")) {
    const linkOrWords = (link, words, path) => (existsSync(join(page, "..", path)) ? link : words);
    rewrite(page, (text) => text.replace(/!?\[([^\]]*)\]\((?!https?:)([^)#]+)[^)]*\)/g, linkOrWords));
  }
}

function writeManifest() {
  const { version, license, engines } = JSON.parse(read(root, "package.json"));
  const manifest = {
    name: "glassmq-client",
    version,
    description: "The client of GlassMQ: producer, consumer, outbox and idempotent handlers, with no dependencies.",
    license,
    engines,
    type: "module",
    main: "./index.cjs",
    types: "./index.d.cts",
    exports: { ".": { import: "./index.js", require: "./index.cjs" } },
  };
  writeFileSync(join(out, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

rmSync(out, { recursive: true, force: true });
mkdirSync(out, { recursive: true });
await buildCode();
buildTypes();
writeManifest();
copyDocs();
if (flags.pack) execSync(`npm pack --silent ${JSON.stringify(out)}`, { stdio: "inherit" });
