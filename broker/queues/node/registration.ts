import { createHash, randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { SECOND_MS } from "../../../contract/limits.ts";
import { insertAmqpNode, touchAmqpNode } from "../../../db/amqp/nodes.ts";
import type { Ground } from "../../ground/ground.ts";

/** This node's row among those with AMQP connections. Other nodes clear up after one whose row falls silent. */
export class Registration {
  /** Undefined until the first connection, and again after the row was given up. */
  id: string | undefined;
  private readonly ground: Pick<Ground, "db" | "clock">;
  private inserting: Promise<string> | undefined;
  private touchedAt = 0;
  private idPrefix = "";

  constructor(ground: Pick<Ground, "db" | "clock">) {
    this.ground = ground;
  }

  /** Has this node's ids begin with a digest of where it listens, and returns that. Its next start there finds them by it. */
  markWith(address: string): string {
    this.idPrefix = createHash("sha256").update(`${hostname()} ${address}`).digest("hex").slice(0, 16);
    return this.idPrefix;
  }

  async ensure(): Promise<string> {
    if (this.id !== undefined) return this.id;
    this.inserting ??= this.insert().finally(() => {
      this.inserting = undefined;
    });
    return this.inserting;
  }

  /** Writes the row, about once a second. It finds out if the node was silent for so long that it has been given up. */
  async touch(): Promise<void> {
    const { db, clock } = this.ground;
    const now = clock.now();
    if (this.id === undefined || now - this.touchedAt < SECOND_MS) return;
    if (!(await touchAmqpNode(db, this.id, now))) this.id = undefined;
    this.touchedAt = now;
  }

  private async insert(): Promise<string> {
    const id = this.idPrefix + randomUUID().slice(this.idPrefix.length);
    await insertAmqpNode(this.ground.db, id, this.ground.clock.now());
    this.id = id;
    return id;
  }
}
