export interface LaneLimits {
  /** The bytes that may be inside at once. A larger entrant goes in alone. */
  capacity: number;
  /** The same while most newcomers are turned away. */
  floodCapacity: number;
  /** More than this many may wait only while together they are smaller than the capacity. */
  maxWaiting: number;
  maxWaitMs: number;
}

interface Entrant {
  bytes: number;
  decide(admitted: boolean): void;
  timer: NodeJS.Timeout;
}

/** A flood begins when refusals are this far ahead of admissions, and ends when admissions have caught up. */
const FLOOD_LEAD = 16;

/** Lets work in by its size, first come first served, and turns away what would have to wait too long. */
export class Lane {
  private readonly limits: LaneLimits;
  private readonly waiting = new Set<Entrant>();
  private inside = 0;
  private waitingBytes = 0;
  private held = false;
  private refusalLead = 0;
  private flooded = false;

  constructor(limits: LaneLimits) {
    this.limits = limits;
  }

  /** Whether most newcomers are being turned away. */
  get isFlooded(): boolean {
    return this.flooded && this.waiting.size > 0;
  }

  /**
   * Whether a newcomer must be turned away, which counts as a refusal. In a flood, so is one that would go in alone, even
   * if it was waiting before the flood began.
   */
  turnsAway(bytes: number): boolean {
    const { maxWaiting, capacity } = this.limits;
    const isFull =
      (this.waiting.size >= maxWaiting && this.waitingBytes >= capacity) || (this.isFlooded && bytes > capacity);
    if (!isFull) return false;
    const wasFlooded = this.flooded;
    this.addToLead(1);
    if (this.flooded && !wasFlooded)
      for (const entrant of this.waiting) if (entrant.bytes > capacity) this.refuse(entrant);
    return true;
  }

  /** Calls `decide` once, at once if it can. Whoever is admitted must `leave` with the same size. */
  enter(bytes: number, decide: (admitted: boolean) => void): void {
    if (this.waiting.size === 0 && this.fits(bytes)) {
      this.admit(bytes, decide);
    } else if (this.turnsAway(bytes)) {
      decide(false);
    } else {
      const entrant: Entrant = { bytes, decide, timer: setTimeout(() => this.refuse(entrant), this.limits.maxWaitMs) };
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
    const capacity = this.flooded ? this.limits.floodCapacity : this.limits.capacity;
    return !this.held && (this.inside === 0 || this.inside + bytes <= capacity);
  }

  private admit(bytes: number, decide: Entrant["decide"]): void {
    this.inside += bytes;
    this.addToLead(-1);
    decide(true);
  }

  private addToLead(step: 1 | -1): void {
    this.refusalLead = Math.min(Math.max(this.refusalLead + step, 0), FLOOD_LEAD);
    this.flooded = this.refusalLead >= (this.flooded ? 1 : FLOOD_LEAD);
  }

  private dequeue(entrant: Entrant): void {
    this.waiting.delete(entrant);
    this.waitingBytes -= entrant.bytes;
    clearTimeout(entrant.timer);
  }

  private refuse(entrant: Entrant): void {
    this.dequeue(entrant);
    entrant.decide(false);
    this.admitWaiting();
  }

  private admitWaiting(): void {
    for (const entrant of this.waiting) {
      if (!this.fits(entrant.bytes)) return;
      this.dequeue(entrant);
      this.admit(entrant.bytes, entrant.decide);
    }
  }
}
