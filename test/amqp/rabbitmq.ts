import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { HOST, requireProgram, Sandbox } from "../../bench/systems/sandbox.ts";
import { freePort } from "../support/free-port.ts";

const LOGIN = { username: "guest", password: "guest" };

/** A private RabbitMQ on the loopback address, with its management API and shovels. */
export async function startRabbitMq() {
  const { RABBITMQ_BIN, PATH } = process.env;
  const cure = "install rabbitmq-server 4.2 from conda-forge, and set RABBITMQ_BIN to its folder";
  const [server, epmd] = ["rabbitmq-server", "epmd"].map((name) => requireProgram(name, cure, RABBITMQ_BIN));
  const box = new Sandbox();
  const [port, httpPort, nodePort, epmdPort] = [await freePort(), await freePort(), await freePort(), await freePort()];
  const config = `listeners.tcp.1 = ${HOST}:${port}\nmanagement.tcp.ip = ${HOST}\nmanagement.tcp.port = ${httpPort}\n`;
  writeFileSync(path.join(box.folder, "rabbitmq.conf"), config);
  writeFileSync(path.join(box.folder, "plugins"), "[rabbitmq_management,rabbitmq_shovel].");
  const env = {
    ...process.env,
    PATH: [RABBITMQ_BIN, PATH].filter(Boolean).join(path.delimiter),
    HOME: box.folder,
    ERL_EPMD_ADDRESS: HOST,
    ERL_EPMD_PORT: String(epmdPort),
    RABBITMQ_CONFIG_FILE: path.join(box.folder, "rabbitmq.conf"),
    RABBITMQ_DIST_PORT: String(nodePort),
    RABBITMQ_ENABLED_PLUGINS_FILE: path.join(box.folder, "plugins"),
    RABBITMQ_LOGS: "-",
    RABBITMQ_LOG_BASE: box.folder,
    RABBITMQ_MNESIA_BASE: path.join(box.folder, "data"),
    RABBITMQ_NODENAME: "judge@localhost",
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS:
      "+sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
  };
  async function manage(method: string, route: string, body?: object): Promise<string> {
    const headers = { authorization: `Basic ${btoa("guest:guest")}`, "content-type": "application/json" };
    const response = await fetch(`http://${HOST}:${httpPort}/api${route}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${route}: ${response.status} ${await response.text()}`);
    return response.text();
  }
  await box.serve(epmd!, [], async () => execFileSync(epmd!, ["-names"], { env, stdio: "pipe" }), { env });
  await box.serve(server!, [], () => manage("GET", `/health/checks/port-listener/${port}`), { env });
  return {
    ...LOGIN,
    port,
    manage,
    settleMs: 150,
    createVirtualHost: async (name: string) => void (await manage("PUT", `/vhosts/${encodeURIComponent(name)}`, {})),
    stop: () => box.stop(),
  };
}
