import type { InlineKeyboardButton } from '@grammyjs/types';
import type { Session } from '../config/sessions.ts';
import { redact, UserError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { joined } from '../system/words.ts';
import { readScreen, registryOf, type Screen } from '../terminal/read.ts';
import { chooseOption, enterCommand, pressEscape, type Typed, typeLine } from '../terminal/type.ts';
import { buttonLabel, withTypingHint } from '../watchdog/act/notify/lexicon.ts';
import { ANY_TIME, button, type Press, turnOf } from '../watchdog/act/notify/press.ts';
import { dialogView, optionRows, quotingView, type View } from '../watchdog/act/notify/view.ts';
import { currentSessions, findSession, sessionOrThrow } from '../watchdog/control/target.ts';
import type { Claude } from '../watchdog/model/processes.ts';
import { type CommandHelp, journal, refusal, reply, terminal as say } from './lexicon.ts';
import type { Answer, Request } from './request.ts';
import { findClaude, requireTerminalAccess } from './terminal-target.ts';

const LINES_SHOWN = 40;

interface SessionScreen {
  name: string;
  claude: Claude;
  screen: Screen;
}

async function readPane({ settings }: Request, session: Session): Promise<SessionScreen> {
  const claude = await findClaude(settings, session);
  const screen = await readScreen(claude);
  if (!screen.ok) throw new UserError(refusal.noScreen(session.name, screen.reason));
  return { name: session.name, claude, screen };
}

/** What an Esc button would end: the open dialog, or else the present turn. */
const escapeOccasion = ({ claude, screen }: SessionScreen): string => screen.dialog?.id ?? turnOf(claude);

function controls(pane: SessionScreen): InlineKeyboardButton[] {
  return [
    button(buttonLabel('refresh'), pane.name, 'refresh', ANY_TIME),
    button(buttonLabel('escape'), pane.name, 'escape', escapeOccasion(pane)),
  ];
}

function screenView(pane: SessionScreen, note?: string): View {
  const { name, screen } = pane;
  const heading = withTypingHint(say.heading(name, note), name, screen.dialog);
  // Redacted before it is cut, so that a secret of several lines is still recognised.
  const lines = redact(screen.text).split('\n').slice(-LINES_SHOWN);
  return quotingView(heading, lines.join('\n'), [
    ...(screen.dialog ? optionRows(name, screen.dialog) : []),
    controls(pane),
  ]);
}

export async function showScreen(request: Request, session: Session, note?: string): Promise<View> {
  return screenView(await readPane(request, session), note);
}

export async function refreshScreen(request: Request, session: Session): Promise<Answer> {
  await request.chat.edit(request.message?.id, await showScreen(request, session));
  return '';
}

/** Adds a line to the message whose button was pressed, and takes its buttons away. */
export function closeMessage({ chat, message }: Request, line: string): Promise<void> {
  return chat.edit(message?.id, { text: joined('\n\n', [message?.text, redact(line)]), entities: message?.entities });
}

/** Sends keys, and answers with the screen. The journal gets `what`, and never the text that was typed. */
async function sendKeys(
  request: Request,
  { name, claude }: SessionScreen,
  keys: Promise<Typed>,
  what: string,
  note: string,
): Promise<View> {
  const typed = await keys;
  if (typed.ok) log('notice', journal.acted(name, what, request.senderId));
  const screen = typed.ok ? typed : await readScreen(claude);
  const result = typed.ok ? note : say.notDone(typed.reason);
  if (!screen.ok) return { text: redact(say.heading(name, say.screenGone(result, screen.reason))) };
  // The Esc button is for the turn that the keys may have started.
  return screenView({ name, claude: { ...claude, statusWall: registryOf(claude)?.statusUpdatedAt }, screen }, result);
}

/** For Claude Code's own commands, which must never end up in a dialog's text field. */
export async function runInSession(request: Request, session: Session, command: string, note: string): Promise<View> {
  const pane = await readPane(request, session);
  return sendKeys(request, pane, enterCommand(pane.claude, command), command, note);
}

export async function typeCommand(request: Request, command: CommandHelp): Promise<Answer> {
  const sessions = currentSessions(request.settings);
  const { input } = request;
  // A session's name may hold spaces, so each space is tried as its end.
  const ends = [...input.slice(0, 300).matchAll(/\s/g)].map(({ index }) => index);
  const end = ends.findLast((index) => findSession(input.slice(0, index), sessions)) ?? ends[0];
  if (end === undefined) throw new UserError(reply.usageAndSessions(command, sessions));
  const session = sessionOrThrow(input.slice(0, end), sessions);
  requireTerminalAccess(request, session);
  const pane = await readPane(request, session);
  return sendKeys(request, pane, typeLine(pane.claude, input.slice(end)), 'typing', say.entered);
}

export function logIn({ login, chat, senderId }: Request, session: Session): Promise<string> {
  return login.run(session, chat, senderId);
}

export async function carryOn(request: Request, session: Session, { occasion }: Press): Promise<Answer> {
  const pane = await readPane(request, session);
  if (turnOf(pane.claude) !== occasion) return screenView(pane, say.movedOn);
  return sendKeys(request, pane, enterCommand(pane.claude, say.carryOn), 'carry on', say.carryingOn);
}

export async function escapeOnce(request: Request, session: Session, { occasion }: Press): Promise<Answer> {
  const pane = await readPane(request, session);
  if (escapeOccasion(pane) !== occasion) return screenView(pane, say.movedOn);
  return sendKeys(request, pane, pressEscape(pane.claude), 'Esc', say.escaped);
}

export async function choose(request: Request, session: Session, { occasion, option }: Press): Promise<Answer> {
  const pane = await readPane(request, session);
  const { dialog } = pane.screen;
  const label = dialog?.id === occasion ? dialog.options[option]?.label : undefined;
  if (label === undefined) return screenView(pane, say.dialogGone);
  const after = await chooseOption(pane.claude, occasion, label);
  if (!after.ok)
    return showScreen(request, session, after.kind === 'stale' ? say.dialogGone : say.notDone(after.reason));
  log('notice', journal.acted(session.name, 'a dialog was answered', request.senderId));
  const rows = [controls({ ...pane, screen: after })];
  const nextStep = after.dialog ? dialogView(say.heading(session.name), session.name, after.dialog, rows) : '';
  await Promise.all([closeMessage(request, say.chose(label)), request.chat.say(nextStep)]);
  return '';
}
