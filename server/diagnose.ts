import path from "node:path";
import { checkAddress } from "./address.ts";
import { checkCounts } from "./checks/check-counts.ts";
import { checkDatabase } from "./checks/check-database.ts";
import type { Finding } from "./checks/findings.ts";
import { provideDatabaseProgram } from "./database/program.ts";
import type { Settings } from "./settings.ts";
import { hasPrivateDatabase, withDatabase } from "./with-database.ts";

/** Every start-up check and then the counts, without serving and without creating a database. */
export async function diagnose(settings: Settings, repair: boolean): Promise<Finding[]> {
  const { host, port } = settings;
  // Only a warning, since what holds the port may well be the broker itself.
  const address = await checkAddress(host, port).then(
    (): Finding => ({ level: "ok", text: `Port ${port} on ${host} is free.` }),
    (error: Error): Finding => ({ level: "warning", text: error.message }),
  );
  const database = await diagnoseDatabase(settings, repair).catch((error: Error): Finding[] => [
    { level: "failure", text: error.message },
  ]);
  return [address, ...database];
}

async function diagnoseDatabase(settings: Settings, repair: boolean): Promise<Finding[]> {
  if (settings.databaseUrl !== undefined || hasPrivateDatabase(settings.dataDir)) {
    return withDatabase(settings, async (url) => {
      const findings = await checkDatabase(url, settings, false);
      if (findings.some(({ level }) => level === "failure")) return findings;
      return [...findings, ...(await checkCounts(url, repair))];
    });
  }
  const { flavour, version } = await provideDatabaseProgram(settings.databaseProgram, console.error);
  return [
    { level: "ok", text: `The first start will run ${flavour} ${version} in ${path.resolve(settings.dataDir)}.` },
  ];
}
