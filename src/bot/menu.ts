import { describeError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { type Bot, call } from '../telegram/client.ts';
import { clip } from '../telegram/text.ts';
import { type CommandHelp, journal } from './lexicon.ts';

const MOST_COMMANDS = 100;

/** Telegram's list of commands, set for each owner alone: the default list is shown to anyone who finds the bot. */
export class Menu {
  private readonly shown = new Set<string>();

  constructor(
    private readonly bot: Bot,
    private readonly commands: CommandHelp[],
  ) {}

  /** Never throws. It fails until the owner has started the bot, and is then tried again on the next call. */
  async showTo(user_id: number, chat_id: number): Promise<void> {
    const key = `${user_id} ${chat_id}`;
    if (this.shown.has(key)) return;
    this.shown.add(key);
    await call(this.bot, 'setMyCommands', {
      commands: this.commands
        .slice(0, MOST_COMMANDS)
        .map(({ name, description }) => ({ command: name, description: clip(description, 256) })),
      scope: chat_id === user_id ? { type: 'chat', chat_id } : { type: 'chat_member', chat_id, user_id },
    }).catch((error: unknown) => {
      this.shown.delete(key);
      log('warning', journal.noMenu(chat_id, describeError(error)));
    });
  }
}
