import { spawnSync } from "node:child_process";
import path from "node:path";
import { cacheFolder } from "../server/debian-packages.ts";
import { findProgram, isRunnable } from "../server/programs.ts";

/** The path of `program`, from a package of conda-forge that is installed into the cache folder `name` if need be. */
export function provideFromConda(name: string, spec: string, program: string, otherwise: string): string {
  const prefix = cacheFolder(name);
  const file = path.join(prefix, "bin", program);
  if (isRunnable(file)) return file;
  const micromamba = findProgram(["micromamba"]);
  const create = ["create", "--yes", "--prefix", prefix, "--override-channels", "-c", "conda-forge", spec];
  if (micromamba === undefined || spawnSync(micromamba, create, { stdio: "inherit" }).status !== 0) {
    throw new Error(`${spec} could not be installed. Put micromamba on PATH, or ${otherwise}.`);
  }
  return file;
}

export function provideMysql(): string {
  return provideFromConda("mysql-8.4", "mysql-server=8.4", "mysqld", "set GLASSMQ_DATABASE_PROGRAM to a mysqld");
}
