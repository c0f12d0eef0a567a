import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from '../config/sessions.ts';
import { MINUTE, SECOND } from '../system/duration.ts';
import { log } from '../system/log.ts';
import { until } from '../system/wait.ts';
import { readLaunch } from '../watchdog/store/launches.ts';
import type { Chat } from './chat.ts';
import { journal, reply, login as say } from './lexicon.ts';
import { type LoginProcess, startLogin } from './login-process.ts';
import type { Order } from './order.ts';
import { endMarkedProcesses } from './process-tree.ts';
import type { BotSettings } from './settings.ts';

const TIME_LIMIT = 10 * MINUTE;
const TIME_FOR_ADDRESS = 30 * SECOND;
/** Claude exits after most errors, but asks again for a code that is incomplete. */
const TIME_TO_EXIT = SECOND;
/** Claude Code prefers each of these to a stored login. */
const OVERRIDES = ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN'];
const ADDRESS = /https:\/\/\S+(?=\s)/;

interface Attempt {
  chat: Chat;
  isCancelled: boolean;
  /** Set once the address has been sent. */
  waiting?: LoginProcess;
  code?: string;
}

/** Runs one `claude auth login` at a time, and gives it the code that the owner sends. */
export class Login {
  private readonly mark: string;
  private current: Attempt | undefined;
  private finished: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly settings: Pick<BotSettings, 'folder' | 'claude'>,
    private readonly timeLimit: number = TIME_LIMIT,
  ) {
    this.mark = join(settings.folder, 'login');
  }

  /** Ends a login that an earlier bot left running. */
  removeLeftovers(): Promise<void> {
    return endMarkedProcesses(this.mark);
  }

  /** Returns whether a login was running. Given a chat, it ends only one that was started there. */
  cancel(chat?: Chat): boolean {
    if (!this.current || (chat && chat.id !== this.current.chat.id)) return false;
    this.current.isCancelled = true;
    return true;
  }

  /** Takes the place of a login that is still waiting. Resolves with the result, once no process is left. */
  run(session: Session, chat: Chat, senderId: number): Promise<string> {
    this.cancel();
    const attempt: Attempt = { chat, isCancelled: false };
    this.current = attempt;
    const result = this.finished
      .then(async () => {
        log('notice', journal.acted(session.name, 'login', senderId));
        const claude = await startLogin(session, this.settings.claude, this.mark);
        return this.converse(attempt, claude, session).finally(() => claude.end());
      })
      .finally(() => {
        if (this.current === attempt) this.current = undefined;
      });
    this.finished = result.catch(() => {});
    return result;
  }

  /** Answers a message that is no command. It is the code if a login is waiting in that chat. */
  async takeMessage({ chatId, message, isForwarded }: Order): Promise<string> {
    const attempt = this.current;
    if (!attempt?.waiting || attempt.chat.id !== chatId || !message) return reply.notACommand;
    const code = message.text.trim();
    // Whoever supplies the code chooses the account, so a forwarded one is not used.
    if (isForwarded || !/^[!-~]+$/.test(code)) return say.notACode;
    attempt.code = code;
    attempt.waiting.enter(code);
    return (await attempt.chat.delete(message.id)) ? '' : say.notDeleted;
  }

  private async converse(attempt: Attempt, claude: LoginProcess, session: Session): Promise<string> {
    const { name } = session;
    const deadline = performance.now() + this.timeLimit;
    const isOver = (): boolean => attempt.isCancelled || claude.hasSucceeded !== undefined;
    const said = (): string => {
      const text = claude.output.stderr.trim() || claude.output.stdout.trim();
      return attempt.code ? text.replaceAll(attempt.code, '…') : text;
    };
    const address = (): string | undefined => ADDRESS.exec(claude.output.stdout)?.[0];

    await until(() => isOver() || address(), TIME_FOR_ADDRESS, 25);
    const url = isOver() ? undefined : address();
    if (url) {
      attempt.waiting = claude;
      // Redaction could break the address, which grants nothing without a sign-in.
      const text = say.address(name, url, this.timeLimit);
      void attempt.chat.say({ text, reply_markup: { inline_keyboard: [[{ text: say.openPage, url }]] } });
      const hasComplained = (): unknown => attempt.code && claude.output.stderr.trim();
      while (await until(() => isOver() || hasComplained(), deadline - performance.now(), 100)) {
        if (await until(isOver, TIME_TO_EXIT, 25)) break;
        if (hasComplained()) void attempt.chat.say(say.tryAgain(said()));
        claude.output.stderr = '';
      }
      attempt.waiting = undefined;
    }
    if (claude.hasSucceeded) {
      log('notice', journal.loggedIn(name));
      const variables = readLaunch(session)?.variables ?? [];
      return say.done(
        name,
        OVERRIDES.find((each) => variables.includes(each)),
      );
    }
    if (attempt.isCancelled) return say.cancelled(name);
    if (claude.hasSucceeded === undefined) return say.timedOut(name);
    // The end of claude's output can arrive just after its exit.
    await sleep(100);
    return say.failed(name, said());
  }
}
