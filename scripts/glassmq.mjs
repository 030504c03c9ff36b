// The glassmq command in a clone: installs and builds what is missing or stale, then runs in this same process.
import { provideBuild, provideDependencies } from "./provide.mjs";

await provideDependencies();
if (/ --dev(?! false|=)/.test(process.argv.join(" "))) {
  // Every edit makes the build stale, and `--dev` does not use it.
  (await import("tsx/esm/api")).register();
  await import("../cli/main.ts");
} else {
  await provideBuild();
  await import("../dist/cli/main.js");
}
