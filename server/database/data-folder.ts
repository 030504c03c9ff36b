import { createHash } from "node:crypto";
import { once } from "node:events";
import { access, constants, lstat, mkdir, realpath, rm } from "node:fs/promises";
import net from "node:net";
import path from "node:path";
import { StartupError } from "../startup-error.ts";

/** The shortest limit among the systems that Node.js runs on, that of macOS. */
const SOCKET_PATH_BYTES = 103;

export interface DataFolder {
  path: string;
  /** Where the private database listens. */
  socket: string;
  /** Where the broker that uses the folder listens. Unlike a pid file, a socket cannot outlive its process. */
  lock: string;
}

/** Creates the folder if need be, and finds its sockets. */
export async function openDataFolder(named: string): Promise<DataFolder> {
  try {
    await mkdir(named, { recursive: true, mode: 0o700 });
    await access(named, constants.W_OK);
  } catch (error) {
    throw unwritable(named, error);
  }
  const folder = await realpath(named);
  const fits = Buffer.byteLength(path.join(folder, "db.sock")) <= SOCKET_PATH_BYTES;
  const sockets = fits ? folder : await shortFolderFor(folder);
  return { path: folder, socket: path.join(sockets, "db.sock"), lock: path.join(sockets, "db.lock") };
}

/** Fails unless the folder can be written or created. It creates nothing, since another user may run the broker. */
export async function checkDataFolder(named: string): Promise<void> {
  for (let folder = path.resolve(named); ; folder = path.dirname(folder)) {
    try {
      // With the slash, a plain file is refused.
      return await access(`${folder}/`, constants.W_OK | constants.X_OK);
    } catch (error) {
      const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
      if (!isMissing || folder === path.dirname(folder)) throw unwritable(named, error);
    }
  }
}

function unwritable(named: string, error: unknown): StartupError {
  return new StartupError(
    `The data folder ${path.resolve(named)} cannot be written (${(error as NodeJS.ErrnoException).code}). ` +
      "Choose another with GLASSMQ_DATA_DIR.",
  );
}

/** Claims the folder for this process, and returns the function that gives it up. */
export async function lockDataFolder(folder: DataFolder): Promise<() => Promise<void>> {
  const inUse = new StartupError(
    `Another GlassMQ is using ${folder.path}. Stop it, or give this one its own GLASSMQ_DATA_DIR.`,
  );
  const server = net.createServer((visitor) => visitor.destroy()).unref();
  if (!(await listens(server, folder))) {
    if (await isLocked(folder)) throw inUse;
    await rm(folder.lock, { force: true });
    if (!(await listens(server, folder))) throw inUse;
  }
  return async () => void (await once(server.close(), "close"));
}

export async function isLocked(folder: DataFolder): Promise<boolean> {
  const visit = net.connect(folder.lock);
  try {
    await once(visit, "connect");
    return true;
  } catch {
    return false;
  } finally {
    visit.destroy();
  }
}

async function listens(server: net.Server, folder: DataFolder): Promise<boolean> {
  try {
    await once(server.listen(folder.lock), "listening");
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE") return false;
    throw new StartupError(`${folder.path} cannot hold a socket (${code}). Set GLASSMQ_DATA_DIR to a local disk.`);
  }
}

/** Not under TMPDIR, which can be long itself, and can differ between two brokers that must find each other. */
async function shortFolderFor(folder: string): Promise<string> {
  const short = `/tmp/glassmq-${createHash("sha256").update(folder).digest("hex").slice(0, 16)}`;
  await mkdir(short, { recursive: true, mode: 0o700 });
  const found = await lstat(short);
  if (!found.isDirectory() || found.uid !== process.getuid?.() || (found.mode & 0o077) !== 0) {
    throw new StartupError(`${short} is open to other users. Remove it, or choose a shorter GLASSMQ_DATA_DIR.`);
  }
  return short;
}
