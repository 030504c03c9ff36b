import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { freePort } from "../../test/support/free-port.ts";
import type { System } from "../system.ts";
import { dial, overAmqp } from "../systems/amqp.ts";
import { HOST, requireProgram, Sandbox } from "../systems/sandbox.ts";

export async function start(): Promise<System> {
  const { RABBITMQ_BIN, PATH } = process.env;
  const cure = "install rabbitmq-server from conda-forge or Debian, and set RABBITMQ_BIN to its folder";
  // Debian's command on the PATH is a wrapper that would use the system's node.
  const server = requireProgram("rabbitmq-server", cure, RABBITMQ_BIN, "/usr/lib/rabbitmq/bin");
  const epmd = requireProgram("epmd", cure, RABBITMQ_BIN);
  const [box, port, nodePort, epmdPort] = [new Sandbox(), await freePort(), await freePort(), await freePort()];
  const file = (name: string, text: string): string => {
    writeFileSync(path.join(box.folder, name), text);
    return path.join(box.folder, name);
  };
  const env = {
    ...process.env,
    PATH: [RABBITMQ_BIN, PATH].filter(Boolean).join(path.delimiter),
    HOME: box.folder,
    ERL_EPMD_PORT: String(epmdPort),
    ERL_EPMD_ADDRESS: HOST,
    RABBITMQ_NODENAME: "bench@localhost",
    RABBITMQ_DIST_PORT: String(nodePort),
    RABBITMQ_LOGS: "-",
    RABBITMQ_MNESIA_BASE: path.join(box.folder, "data"),
    RABBITMQ_LOG_BASE: box.folder,
    RABBITMQ_CONFIG_FILE: file("rabbitmq.conf", `listeners.tcp.1 = ${HOST}:${port}\n`),
    RABBITMQ_ENABLED_PLUGINS_FILE: file("plugins", "[]."),
    // No busy waiting, since the load shares the cores.
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS:
      "+sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
  };
  await box.serve(epmd, [], async () => execFileSync(epmd, ["-names"], { env, stdio: "pipe" }), { env });
  const url = `amqp://${HOST}:${port}`;
  let version = "";
  const ready = async (): Promise<void> => {
    const probe = await dial(url);
    version = `RabbitMQ ${probe.connection.serverProperties.version}, quorum queue`;
    await probe.close();
  };
  await box.serve(server, [], ready, { env });
  return {
    version,
    open: overAmqp(url),
    stop: (): Promise<void> => box.stop(),
  };
}
