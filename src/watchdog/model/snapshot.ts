import type { Fault } from '../../config/faults.ts';
import type { Session } from '../../config/sessions.ts';
import type { Clock } from '../../system/clock.ts';
import type { Process } from '../../system/process.ts';
import type { ConversationFacts } from './conversation.ts';
import type { HostMemory, LinkFacts } from './link.ts';
import type { ProcessFacts } from './processes.ts';

/** All that is known of one session at one moment. Times are on the steady clock unless their name says "wall". */
export interface Snapshot extends ProcessFacts, LinkFacts, ConversationFacts {
  session: Session;
  clock: Clock;
  /** The fault of its link's open incident. */
  openFault?: Fault;
  /** Its link's open incident, as far as rules need it. */
  outage?: { since: number; faults: Fault[] };
  /** The look itself failed; nothing else here is to be trusted. */
  failure?: string;
  accessLost?: boolean;
}

export interface HostSnapshot {
  /** Undefined when nothing called for asking. `down` is undefined when a short question got no answer. */
  telegram?: { down?: boolean; reason?: string };
  strays: Process[];
  memory?: HostMemory;
}
