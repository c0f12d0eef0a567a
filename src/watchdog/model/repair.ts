export const REPAIR_STEPS = ['reconnect', 'restart', 'kill'] as const;
export type RepairStep = (typeof REPAIR_STEPS)[number];

/** Why a repair would do harm or be of no use now. */
export interface Obstacle {
  /**
   * `in-use`: claude is at work, waits for an answer, or someone is typing there. This passes, and `--force` overrides it.
   * `impossible`: the repair cannot work until the owner changes something.
   */
  kind: 'in-use' | 'impossible';
  /** A clause that fits after "because", with no full stop. */
  reason: string;
  /** What the owner can do about it, in place of the advice for the fault. */
  advice?: string;
}

/** What stands in the way of each repair. A repair that is not named can be made. */
export type Obstacles = Partial<Record<RepairStep, Obstacle>>;

/** What a restart knows about its own effect. */
export interface RestartReport {
  /** The conversation that the session had. */
  conversation?: string;
  /** Sentences for the owner, such as where a draft was saved or which variables were lost in a reboot. */
  remarks?: string[];
  /** The last line that the start script printed, for when the restart turns out not to have helped. */
  lastLine?: string;
}

/** What the watchdog does next about a confirmed fault, or why it does nothing. */
export type Plan =
  | { kind: RepairStep | 'none' }
  | Obstacle
  /** `wait` and `retry`: the first or a further restart follows then. `settling`: the last repair has until then to show. */
  | { kind: 'wait' | 'retry' | 'settling'; at: number }
  | { kind: 'spent'; restarts: number; within?: number };
