import path from "node:path";
import { checkAddress } from "./address.ts";
import { AMQP_PORT_SETTING, readCredentials } from "./amqp.ts";
import { checkCounts } from "./checks/check-counts.ts";
import { checkDatabase } from "./checks/check-database.ts";
import type { Finding } from "./checks/findings.ts";
import { checkDataFolder } from "./database/data-folder.ts";
import { provideDatabaseProgram } from "./database/program.ts";
import { oidcOptions } from "./oidc.ts";
import { quotedVariables, type Settings } from "./settings.ts";
import { hasPrivateDatabase, withDatabase } from "./with-database.ts";

/** Every start-up check and then the counts, without serving and without creating a database. */
export async function diagnose(settings: Settings, repair: boolean): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const check of [diagnoseQuotes, diagnoseSignOn, diagnosePorts, diagnoseAmqpTls, diagnoseDatabase]) {
    findings.push(
      ...(await check(settings, repair).catch((error: Error): Finding[] => [
        { level: "failure", text: error.message },
      ])),
    );
  }
  return findings;
}

/** Docker's `--env-file` keeps the quotes that a shell would take off. */
async function diagnoseQuotes(settings: Settings): Promise<Finding[]> {
  return quotedVariables(settings).map((name) => ({
    level: "warning",
    text: `${name} has quotes around it, which count as part of its value. Remove them unless they are meant.`,
  }));
}

async function diagnoseSignOn(settings: Settings): Promise<Finding[]> {
  return oidcOptions(settings) ? [{ level: "ok", text: "Single sign-on has the settings that it needs." }] : [];
}

/** Only warnings, since what holds a port may well be the broker itself. */
async function diagnosePorts({ host, port, amqpPort }: Settings): Promise<Finding[]> {
  const diagnosePort = (one: number, setting?: string): Promise<Finding> =>
    checkAddress(host, one, setting).then(
      (): Finding => ({ level: "ok", text: `Port ${one} on ${host} is free.` }),
      (error: Error): Finding => ({ level: "warning", text: error.message }),
    );
  const http = await diagnosePort(port);
  return amqpPort === undefined ? [http] : [http, await diagnosePort(amqpPort, AMQP_PORT_SETTING)];
}

async function diagnoseAmqpTls(settings: Settings): Promise<Finding[]> {
  const hasTls = settings.amqpPort !== undefined && (await readCredentials(settings));
  return hasTls ? [{ level: "ok", text: "The AMQP port has a certificate and its key." }] : [];
}

async function diagnoseDatabase(settings: Settings, repair: boolean): Promise<Finding[]> {
  if (settings.databaseUrl !== undefined || hasPrivateDatabase(settings.dataDir)) {
    return withDatabase(settings, async (url) => {
      const findings = await checkDatabase(url, settings, false);
      if (findings.some(({ level }) => level === "failure")) return findings;
      return [...findings, ...(await checkCounts(url, repair))];
    });
  }
  await checkDataFolder(settings.dataDir);
  const { flavour, version } = await provideDatabaseProgram(settings.databaseProgram, console.error);
  return [
    { level: "ok", text: `The first start will run ${flavour} ${version} in ${path.resolve(settings.dataDir)}.` },
  ];
}
