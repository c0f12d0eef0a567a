import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/settings.ts';
import { MINUTE, SECOND } from '../system/duration.ts';
import { attempt } from '../system/files.ts';
import { log } from '../system/log.ts';
import { lastTick } from '../watchdog/store/last-tick.ts';
import { peekState } from '../watchdog/store/store.ts';
import { Chat } from './chat.ts';
import { timer as say } from './lexicon.ts';
import type { BotSettings } from './settings.ts';

const CHECK_EVERY = 20 * SECOND;
/** No tick counts as overdue just after a reboot, so only a tick this recent proves that ticks run again. */
const RECENT = 2 * MINUTE;

/** Says once that ticks are overdue, and once that they are back. Runs for as long as the bot does. */
export async function watchTimer(
  { bot, folder, owners }: BotSettings,
  currentSettings: () => Settings,
): Promise<never> {
  // Keeps a restarted bot from saying it again. It is empty, so that a full disk can still take it.
  const marker = join(folder, 'ticks-overdue');
  let hasAlerted = existsSync(marker);

  async function tell({ chat_id, topic_id }: Settings, text: string): Promise<boolean> {
    const alertChat = Number(chat_id) ? [{ chatId: Number(chat_id), topicId: topic_id }] : [];
    const others = owners.filter((id) => id !== Number(chat_id)).map((chatId) => ({ chatId }));
    for (const place of [...alertChat, ...others]) if (await new Chat(bot, place).say(text)) return true;
    return false;
  }

  for (;;) {
    const settings = currentSettings();
    const stored = attempt(() => peekState(settings.state_dir));
    const tick = stored && lastTick(stored.state, stored.clock);
    if (tick && (hasAlerted ? tick.ageMs < RECENT : tick.isOverdue)) {
      const text = hasAlerted ? say.back(hostname()) : say.overdue(hostname(), tick.ageMs);
      if (await tell(settings, text)) {
        hasAlerted = !hasAlerted;
        attempt(() => (hasAlerted ? writeFileSync(marker, '', { mode: 0o600 }) : rmSync(marker)));
        log(hasAlerted ? 'warning' : 'notice', text);
      }
    }
    await sleep(CHECK_EVERY);
  }
}
