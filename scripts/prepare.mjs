// npm runs this before it packs the project or installs it from Git. The package has to ship built, because Next.js
// cannot build inside node_modules. A plain install in a clone needs no build: `npm start` makes one.
import { provideBuild, provideDependencies } from "./provide.mjs";

const installsFromGit = process.env._PACOTE_NO_PREPARE_ !== undefined;
const installsThisClone = ["install", "ci"].includes(process.env.npm_command) && !installsFromGit;
if (!installsThisClone) {
  await provideDependencies();
  await provideBuild();
}
