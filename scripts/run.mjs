// Runs a TypeScript file of this project in a clone that may have nothing installed yet.
import path from "node:path";
import { pathToFileURL } from "node:url";
import { provideDependencies, ROOT } from "./provide.mjs";

await provideDependencies();
const { register } = await import("tsx/esm/api");
register();
process.argv.splice(1, 2, path.join(ROOT, process.argv[2]));
await import(pathToFileURL(process.argv[1]).href);
