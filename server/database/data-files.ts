import { existsSync } from "node:fs";
import { rename, rm, symlink } from "node:fs/promises";
import path from "node:path";
import { failureLine, findProgram, runProgram } from "../programs.ts";
import { StartupError } from "../startup-error.ts";
import type { DatabaseProgram } from "./program.ts";

/** The server refuses to run as root unless it is told to. */
export function userOptions(): string[] {
  return process.getuid?.() === 0 ? ["--user=root"] : [];
}

/** A server that starts deletes every temporary table in its `tmpdir`, so each keeps its own among its data files. */
export const OWN_TMPDIR = "--tmpdir=.";

/** Creates the system tables in `dataDir` unless they are there. Its user `root` has no password. */
export async function ensureDataFiles(program: DatabaseProgram, dataDir: string): Promise<void> {
  if (existsSync(dataDir)) return checkFlavour(program, dataDir);
  // Built under another name, so that a start that is interrupted leaves nothing that looks like a database.
  const partial = `${dataDir}.partial`;
  await rm(partial, { recursive: true, force: true });
  const [installer, ...options] = installCommand(program);
  // Relative paths, because MariaDB's installer is a shell script that splits some paths at their spaces.
  const link = `${dataDir}.program`;
  const isLinked = program.flavour === "MariaDB" && /\s/.test(program.baseDir);
  const baseDir = isLinked ? `./${path.basename(link)}` : program.baseDir;
  const file = `${baseDir}/${path.relative(program.baseDir, installer)}`;
  const common = ["--no-defaults", `--basedir=${baseDir}`, `--datadir=./${path.basename(partial)}`];
  try {
    await rm(link, { force: true });
    if (isLinked) await symlink(program.baseDir, link);
    await runProgram(file, [...common, ...userOptions(), ...options], { cwd: path.dirname(dataDir), env: program.env });
    await rm(link, { force: true });
  } catch (error) {
    const { stdout = "", message } = error as Error & { stdout?: string };
    throw new StartupError(
      `${program.flavour} could not create its files in ${dataDir} (${failureLine(`${stdout}\n${message}`)}). ` +
        "Check the folder's permissions and free space, or choose another with GLASSMQ_DATA_DIR.",
    );
  }
  await rename(partial, dataDir);
}

function installCommand(program: DatabaseProgram): [string, ...string[]] {
  if (program.flavour === "MySQL") return [program.file, "--initialize-insecure", OWN_TMPDIR];
  const folders = ["bin", "scripts"].map((name) => path.join(program.baseDir, name));
  const installer = findProgram(["mariadb-install-db", "mysql_install_db"], folders);
  if (installer === undefined) {
    throw new StartupError(`${program.file} has no mariadb-install-db beside it. Install the whole MariaDB server.`);
  }
  return [installer, "--auth-root-authentication-method=normal", "--skip-test-db", "--force", OWN_TMPDIR];
}

/** Each server would damage the other's files by trying to upgrade them. */
function checkFlavour(program: DatabaseProgram, dataDir: string): void {
  const writer = existsSync(path.join(dataDir, "mysql.ibd")) ? "MySQL" : "MariaDB";
  if (writer === program.flavour) return;
  throw new StartupError(
    `${dataDir} holds files of ${writer}, but ${program.file} is ${program.flavour}. ` +
      `Set GLASSMQ_DATABASE_PROGRAM to the path of a ${writer} server.`,
  );
}
