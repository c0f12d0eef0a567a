import type { Settings } from '../config/settings.ts';
import type { View } from '../watchdog/act/notify/view.ts';
import type { Chat } from './chat.ts';
import type { CommandHelp } from './lexicon.ts';
import type { Login } from './login.ts';
import type { Order } from './order.ts';
import type { TaskRunner } from './tasks/task-runner.ts';

/** What lives as long as the bot. */
export interface Services {
  commands: Command[];
  /** What the owner should correct in `[bot]`. */
  warnings: string[];
  runner: TaskRunner;
  login: Login;
}

/** An order, and all that is needed to carry it out. */
export interface Request extends Order, Services {
  chat: Chat;
  /** Loaded again for each order. */
  settings: Settings;
}

/** What is left to tell the owner, which may be the empty string. A refusal is thrown as a UserError. */
export type Answer = string | View;

/** Orders in one queue run one at a time, as they arrived. `state` may wait for a tick, and `terminal` does not. */
export type Queue = 'state' | 'terminal';

export interface Command extends CommandHelp {
  queue?: Queue;
  run(request: Request, command: CommandHelp): Answer | Promise<Answer>;
}

/** How one order is carried out. */
export interface Job {
  queue?: Queue;
  run(request: Request): Answer | Promise<Answer>;
}
