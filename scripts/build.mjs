import { cpSync, rmSync } from "node:fs";
import path from "node:path";
import { fail, provideDependencies, ROOT, recordBuild, run, sourceDigest } from "./provide.mjs";

if (ROOT.includes("#")) fail(`Tailwind cannot build in ${ROOT}, whose path has a "#". Rename or move the folder.`);
await provideDependencies();
const { build } = await import("esbuild");
const digest = sourceDigest();

rmSync(path.join(ROOT, "dist/cli"), { recursive: true, force: true });
await build({
  absWorkingDir: ROOT,
  entryPoints: { main: "cli/main.ts", "console-worker": "server/next/worker.ts" },
  outdir: "dist/cli",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  target: "node20.9",
});
await run(process.execPath, ["client/build.mjs"], "The client did not build.");
await run(process.execPath, ["node_modules/next/dist/bin/next", "build"], "The console did not build.", {
  NODE_ENV: "production",
  NEXT_TELEMETRY_DISABLED: "1",
  GLASSMQ_CONSOLE_DIST: ".next",
});
// The console's build holds these fonts, and their licence must travel with them.
for (const font of ["inter", "jetbrains-mono"]) {
  cpSync(
    path.join(ROOT, "node_modules/@fontsource-variable", font, "LICENSE"),
    path.join(ROOT, "dist/licenses", `${font}.txt`),
  );
}
recordBuild(digest);
