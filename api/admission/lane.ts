export interface LaneLimits {
  /** The bytes that may be inside at once. A larger entrant goes in alone. */
  capacity: number;
  /** More than this many may wait only while together they are smaller than the capacity. */
  maxWaiting: number;
  maxWaitMs: number;
}

interface Entrant {
  bytes: number;
  decide(admitted: boolean): void;
  timer: NodeJS.Timeout;
}

/** Lets work in by its size, first come first served, and turns away what would have to wait too long. */
export class Lane {
  private readonly limits: LaneLimits;
  private readonly waiting = new Set<Entrant>();
  private inside = 0;
  private waitingBytes = 0;
  private held = false;

  constructor(limits: LaneLimits) {
    this.limits = limits;
  }

  get isFull(): boolean {
    return this.waiting.size >= this.limits.maxWaiting && this.waitingBytes >= this.limits.capacity;
  }

  /** Calls `decide` once, at once if it can. Whoever is admitted must `leave` with the same size. */
  enter(bytes: number, decide: (admitted: boolean) => void): void {
    if (this.waiting.size === 0 && this.fits(bytes)) {
      this.inside += bytes;
      decide(true);
    } else if (this.isFull) {
      decide(false);
    } else {
      const entrant: Entrant = { bytes, decide, timer: setTimeout(() => this.expire(entrant), this.limits.maxWaitMs) };
      this.waiting.add(entrant);
      this.waitingBytes += bytes;
    }
  }

  leave(bytes: number): void {
    this.inside -= bytes;
    this.admitWaiting();
  }

  /** While it is held, nobody is let in. */
  hold(held: boolean): void {
    this.held = held;
    this.admitWaiting();
  }

  private fits(bytes: number): boolean {
    return !this.held && (this.inside === 0 || this.inside + bytes <= this.limits.capacity);
  }

  private dequeue(entrant: Entrant): void {
    this.waiting.delete(entrant);
    this.waitingBytes -= entrant.bytes;
    clearTimeout(entrant.timer);
  }

  private expire(entrant: Entrant): void {
    this.dequeue(entrant);
    entrant.decide(false);
    this.admitWaiting();
  }

  private admitWaiting(): void {
    for (const entrant of this.waiting) {
      if (!this.fits(entrant.bytes)) return;
      this.dequeue(entrant);
      this.inside += entrant.bytes;
      entrant.decide(true);
    }
  }
}
