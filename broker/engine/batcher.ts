export interface Job {
  readonly topicId: number;
  /** Its share of a full transaction, where 1 is full. */
  readonly share: number;
  /** Whether it may wait a moment for other jobs. */
  readonly patient: boolean;
  /** It writes rows that the topic's other transactions are likely to write too, so running beside them gains nothing. */
  readonly contends?: boolean;
}

/** Runs jobs in one transaction, and never throws. Resolves to the batches in which they must run again, if any. */
export type RunBatch<J extends Job> = (jobs: J[]) => Promise<J[][]>;

interface Batch {
  topicIds: Set<number>;
  /** It has taken so long that it is probably waiting for a lock. */
  stalled: boolean;
  contends: boolean;
}

interface TopicQueue<J> {
  jobs: J[];
  share: number;
  running: Set<Batch>;
}

/** With this much queued, waiting for other topics or for company costs more than another transaction does. */
const WORTH_ANOTHER = 0.012;
/** The same beside a transaction of the same topic. */
const WORTH_OVERLAPPING = 0.08;
const MOST_OVERLAPPING = 3;
const STALL_MS = 25;
const PATIENCE_MS = 3;

function countMoving(batches: Iterable<Batch>): number {
  let count = 0;
  for (const { stalled } of batches) if (!stalled) count++;
  return count;
}

function mayOverlap({ jobs, share, running }: TopicQueue<Job>): boolean {
  if (countMoving(running) === 0) return true;
  return share >= WORTH_OVERLAPPING && ![...running, ...jobs].some(({ contends }) => contends);
}

/**
 * Decides which jobs share a transaction. Those that arrive while one is in flight share the next. A topic that has a
 * transaction in flight never joins other topics, and a stalled one is not waited for, so a lock holds up one topic only.
 */
export class Batcher<J extends Job> {
  private readonly run: RunBatch<J>;
  private readonly mostRunning: number;
  private readonly queues = new Map<number, TopicQueue<J>>();
  private readonly running = new Set<Batch>();
  private scheduled = false;
  private patienceTimer: NodeJS.Timeout | undefined;

  constructor(run: RunBatch<J>, mostRunning: number) {
    this.run = run;
    this.mostRunning = mostRunning;
  }

  add(job: J): void {
    const queue = this.queueOf(job.topicId);
    queue.jobs.push(job);
    queue.share += job.share;
    this.schedule();
  }

  private queueOf(topicId: number): TopicQueue<J> {
    const queue = this.queues.get(topicId) ?? { jobs: [], share: 0, running: new Set() };
    this.queues.set(topicId, queue);
    return queue;
  }

  /** Jobs that were read in the same turn of the event loop go together. */
  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      this.startAll(false);
    });
  }

  private startAll(patienceIsOver: boolean): void {
    for (let queues = this.choose(); queues.length > 0; queues = this.choose()) {
      const small = queues.reduce((sum, { share }) => sum + share, 0) < WORTH_ANOTHER;
      if (!patienceIsOver && small && queues.every(({ jobs }) => jobs.every(({ patient }) => patient))) {
        this.patienceTimer ??= setTimeout(() => {
          this.patienceTimer = undefined;
          this.startAll(true);
        }, PATIENCE_MS);
        return;
      }
      clearTimeout(this.patienceTimer);
      this.patienceTimer = undefined;
      void this.start(this.take(queues));
    }
  }

  /** The queues that the next transaction serves, if one should start now. */
  private choose(): TopicQueue<J>[] {
    const moving = countMoving(this.running);
    if (moving >= MOST_OVERLAPPING || this.running.size >= this.mostRunning) return [];
    const waiting = [...this.queues.values()].filter(({ jobs }) => jobs.length > 0);
    const idle = waiting.filter(({ running }) => running.size === 0);
    const idleShare = idle.reduce((sum, { share }) => sum + share, 0);
    if (idle.length > 0 && (moving === 0 || idleShare >= WORTH_ANOTHER)) return idle;
    // Half of the connections are kept for topics that have none.
    if (this.running.size >= this.mostRunning / 2) return [];
    const busy = waiting.find(
      (queue) => queue.running.size > 0 && queue.running.size < MOST_OVERLAPPING && mayOverlap(queue),
    );
    return busy ? [busy] : [];
  }

  /** One transaction's worth, a job from each queue in turn. */
  private take(queues: readonly TopicQueue<J>[]): J[] {
    const jobs: J[] = [];
    let filled = 0;
    for (let left = queues; left.length > 0; left = left.filter((queue) => queue.jobs.length > 0)) {
      for (const queue of left) {
        const job = queue.jobs[0] as J;
        filled += job.share;
        if (filled > 1 && jobs.length > 0) return jobs;
        jobs.push(job);
        queue.jobs.shift();
        queue.share = queue.jobs.length > 0 ? queue.share - job.share : 0;
      }
    }
    return jobs;
  }

  private async start(jobs: J[]): Promise<void> {
    const batch: Batch = {
      topicIds: new Set(jobs.map(({ topicId }) => topicId)),
      stalled: false,
      contends: jobs.some(({ contends }) => contends),
    };
    this.running.add(batch);
    for (const topicId of batch.topicIds) this.queueOf(topicId).running.add(batch);
    const stall = setTimeout(() => {
      batch.stalled = true;
      this.schedule();
    }, STALL_MS);
    const again = await this.run(jobs);
    clearTimeout(stall);
    this.running.delete(batch);
    for (const topicId of batch.topicIds) {
      const queue = this.queueOf(topicId);
      queue.running.delete(batch);
      // It goes to the back, so that busy topics take turns.
      this.queues.delete(topicId);
      if (queue.running.size + queue.jobs.length > 0) this.queues.set(topicId, queue);
    }
    for (const part of again) if (part.length > 0) void this.start(part);
    this.schedule();
  }
}
