import type { Session } from '../../config/sessions.ts';
import type { Settings } from '../../config/settings.ts';
import type { Store } from '../store/store.ts';

/** What every action needs. */
export interface Context {
  settings: Settings;
  sessions: Session[];
  store: Store;
  /** Milliseconds that may still be spent. */
  timeLeft(): number;
}
