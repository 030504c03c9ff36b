import { seededRandom } from "../../../chaos/random.ts";

/** Seeded draws that are fast enough for millions of ticks. */
export class Draws {
  private state: number;

  constructor(seed: number, name: string) {
    this.state = seededRandom(seed, name)(2 ** 31 - 2) + 1;
  }

  /** In (0, 1), from the multiplicative generator with the multiplier 48271. */
  next() {
    this.state = (this.state * 48_271) % 2_147_483_647;
    return this.state / 2_147_483_647;
  }

  between(least: number, most: number) {
    return least + this.next() * (most - least);
  }

  whole(least: number, most: number) {
    return Math.floor(this.between(least, most + 1));
  }

  /** Each doubling is as likely as any other. */
  scale(least: number, most: number) {
    return least * (most / least) ** this.next();
  }

  chance(share: number) {
    return this.next() < share;
  }

  oneOf<Item>(...items: Item[]) {
    return items[Math.floor(this.next() * items.length)]!;
  }

  normal() {
    return Math.sqrt(-2 * Math.log(this.next())) * Math.cos(2 * Math.PI * this.next());
  }

  poisson(mean: number) {
    if (mean > 30) return Math.max(0, Math.round(mean + Math.sqrt(mean) * this.normal()));
    let count = 0;
    for (let left = this.next() * Math.exp(mean); left > 1; left *= this.next()) count++;
    return count;
  }

  binomial(trials: number, share: number): number {
    if (share <= 0 || trials === 0) return 0;
    if (share > 0.5) return trials - this.binomial(trials, 1 - share);
    const mean = trials * share;
    if (mean > 15)
      return Math.min(trials, Math.max(0, Math.round(mean + Math.sqrt(mean * (1 - share)) * this.normal())));
    let count = -1;
    for (let at = 0; at <= trials; count++) at += Math.ceil(Math.log(this.next()) / Math.log(1 - share));
    return count;
  }
}
