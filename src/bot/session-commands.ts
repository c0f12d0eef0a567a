import { HOUR } from '../system/duration.ts';
import { describeError, UserError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import { joined } from '../system/words.ts';
import { pause, resume } from '../watchdog/control/pause.ts';
import { type RestartOptions, restartByHand } from '../watchdog/control/restart.ts';
import { currentSessions, findSession, parseSessionAndDuration, sessionOrThrow } from '../watchdog/control/target.ts';
import { label } from '../watchdog/incident/lexicon.ts';
import { type CommandHelp, journal, refusal, reply as say } from './lexicon.ts';
import type { Request } from './request.ts';

/** Phones turn two hyphens into a dash. */
const RESTART_WORD = /\s+[-–—]*(force|new)$/i;

/** Logs who asked for a change and what came of it, refusals included. */
async function logged(
  request: Request,
  name: string | undefined,
  what: string,
  change: () => Promise<string>,
): Promise<string> {
  log('notice', name ? journal.acted(name, what, request.senderId) : journal.ordered(what, request.senderId));
  try {
    return await change();
  } catch (error) {
    log('warning', joined(' ', [name && label(name), describeError(error)]));
    throw error;
  }
}

export function restartSession(request: Request, name: string, options: RestartOptions): Promise<string> {
  const forceCommand = say.forceCommand(name, options.isNew);
  return logged(request, name, 'restart', () => restartByHand(request.settings, name, { ...options, forceCommand }));
}

export function pauseSession(request: Request, name: string | undefined, ms: number): Promise<string> {
  return logged(request, name, 'pause', () => pause(request.settings, name, ms));
}

export function restartCommand(request: Request, command: CommandHelp): Promise<string> {
  const sessions = currentSessions(request.settings);
  let typed = request.input;
  if (!typed) throw new UserError(say.usageAndSessions(command, sessions));
  const words = new Set<string | undefined>();
  while (!findSession(typed, sessions) && RESTART_WORD.test(typed)) {
    words.add(RESTART_WORD.exec(typed)?.[1]?.toLowerCase());
    typed = typed.replace(RESTART_WORD, '');
  }
  const { name, allowFrom } = sessionOrThrow(typed, sessions);
  const isNew = words.has('new');
  // Dropping a conversation does what /clear does, so it is for the same people.
  if (isNew && !allowFrom.includes(String(request.senderId))) throw new UserError(refusal.notAllowed(name));
  return restartSession(request, name, { force: words.has('force'), isNew });
}

export function pauseCommand(request: Request): Promise<string> {
  return pauseSession(request, ...parseSessionAndDuration(request.settings, request.input, HOUR));
}

/** The session that a command's input names. Undefined, for all sessions, when there is no input. */
export function optionalSession({ settings, input }: Request): string | undefined {
  return input ? sessionOrThrow(input, currentSessions(settings)).name : undefined;
}

export function resumeCommand(request: Request): Promise<string> {
  const name = optionalSession(request);
  return logged(request, name, 'resume', () => resume(request.settings, name));
}
