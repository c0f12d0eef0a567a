import type { InlineKeyboardButton } from '@grammyjs/types';
import { hasStartScript, type Session } from '../../../config/sessions.ts';
import { readClock } from '../../../system/clock.ts';
import { redact } from '../../../system/errors.ts';
import { readScreen } from '../../../terminal/read.ts';
import type { Notice } from '../../model/notice.ts';
import type { Claude } from '../../model/processes.ts';
import type { Cure } from '../../model/verdict.ts';
import { observe } from '../../observe/observe.ts';
import type { Context } from '../context.ts';
import { mayUseTerminal } from './access.ts';
import { buttonLabel, cannotShowDialog, type LabelledAction } from './lexicon.ts';
import { ANY_TIME, button, lastRunOf, turnOf } from './press.ts';
import { dialogView, MOST_ROWS, type View } from './view.ts';

interface Offer {
  notice: Notice;
  session: Session;
  /** The cures that this chat may use. */
  cures: Cure[];
  claude?: Claude;
}

const NEED_CLAUDE: Cure[] = ['dialog', 'escape', 'continue'];

async function toOffer(context: Context, notice: Notice, session: Session, chatId: string): Promise<Offer> {
  const { settings, sessions, store } = context;
  const cures = (notice.cures ?? []).filter((cure) =>
    cure === 'restart' ? hasStartScript(session, settings) : mayUseTerminal(settings, session, chatId),
  );
  if (!cures.some((cure) => NEED_CLAUDE.includes(cure))) return { notice, session, cures };
  // The notice may have waited in the outbox, so the session is looked at again.
  const { snapshots } = await observe(settings, sessions, store.state, readClock(store.clock), { only: session.name });
  return { notice, session, cures, claude: snapshots[0]?.claude };
}

function toRow({ store }: Context, offer: Offer, isNamed: boolean, dialogId?: string): InlineKeyboardButton[] {
  const { notice, session, cures, claude } = offer;
  const incident = notice.kind === 'recovery' ? undefined : notice.incident;
  const turn = claude && turnOf(claude);
  const buttons: Record<Cure | 'pause', [LabelledAction, string | undefined]> = {
    restart: incident ? ['restart', incident] : ['start', lastRunOf(store.state.memory.sessions[session.name])],
    compact: ['compact', incident],
    clear: ['clear', incident],
    login: ['login', incident],
    continue: ['continue', turn],
    escape: ['escape', dialogId ?? turn],
    screen: ['screen', ANY_TIME],
    dialog: ['screen', ANY_TIME],
    pause: ['pause', incident],
  };
  return [...new Map([...cures, 'pause' as const].map((cure) => buttons[cure]))].flatMap(([action, occasion]) =>
    occasion ? button(buttonLabel(action, isNamed ? session.name : undefined), session.name, action, occasion) : [],
  );
}

/** Adds a row of buttons for each incident in a message. A message about one dialog also shows that dialog. */
export async function withCures(context: Context, notices: Notice[], chatId: string, text: string): Promise<View> {
  const newest = new Map(notices.map((notice) => [`${notice.subject} ${notice.incident ?? notice.id}`, notice]));
  const offers = await Promise.all(
    [...newest.values()].flatMap((notice) => {
      const session = context.sessions.find(({ name }) => name === notice.subject);
      return session ? toOffer(context, notice, session, chatId) : [];
    }),
  );
  const isShared = new Set(notices.map(({ subject }) => subject)).size > 1;
  const rows = (shown: Offer[], dialogId?: string): InlineKeyboardButton[][] =>
    shown
      .map((offer) => toRow(context, offer, isShared, dialogId))
      .filter((row) => row.length > 0)
      .slice(0, MOST_ROWS);

  const asking = offers.length === 1 ? offers.find(({ cures }) => cures.includes('dialog')) : undefined;
  const screen = asking?.claude && (await readScreen(asking.claude));
  if (asking && screen?.ok === false) {
    const inline_keyboard = rows([{ ...asking, cures: asking.cures.filter((cure) => cure === 'restart') }]);
    // The plain text has the advice for the terminal, which is all that is left.
    return {
      text: redact(`${asking.notice.text}\n${cannotShowDialog(screen.reason)}`),
      reply_markup: { inline_keyboard },
    };
  }
  if (asking && screen?.ok && screen.dialog)
    return dialogView(text, asking.session.name, screen.dialog, rows(offers, screen.dialog.id));
  const inline_keyboard = rows(offers);
  return { text, reply_markup: inline_keyboard.length > 0 ? { inline_keyboard } : undefined };
}
