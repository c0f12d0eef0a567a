import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import type { Ledger } from '../store/ledger.ts';

/** What every action needs. */
export interface Context {
  settings: Settings;
  sessions: Session[];
  ledger: Ledger;
  /** Milliseconds that may still be spent. */
  timeLeft(): number;
}
