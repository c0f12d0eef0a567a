import type { Scene } from './resident.ts';

/** Runs inside the box, where it arrives as text: it can use nothing but its arguments. */
export async function runChaos({ api, sessions, waitFor, signal, isAlive }: Scene, minutes: number, seed: number) {
  const MINUTE = 60_000;
  const { execFile } = process.getBuiltinModule('node:child_process');
  const run = (file, ...args) => new Promise((resolve) => execFile(file, args, (_, stdout) => resolve(stdout)));
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const randomFrom = (state) => () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const end = Date.now() + minutes * MINUTE;
  /** A short soak shortens the calm between events, and nothing else. */
  const calm = (length) => sleep(Math.max(10_000, length * Math.min(1, minutes / 30) * MINUTE));
  const [faults, killedTicks] = [[], []];
  const others = { blips: 0, pauses: 0, failedSends: 0, killedTicks: 0 };
  const notices = () =>
    api.sent.flatMap(({ text, at }) =>
      text.split('\n\n').map((part) => ({ text: part, at, name: /\[(\S+)\]/.exec(part)?.[1] })),
    );

  const endTurn = (error?) => (session) => {
    if (error) session.transcript.apiError(error);
    else session.transcript.answer();
    session.setStatus('idle');
  };
  const answer = endTurn();
  // The sessions share one account. So only one at a time may lose the login, and no other can answer meanwhile.
  let isLoggedOut = false;
  const answerOnceLoggedIn = (session) => waitFor(() => !isLoggedOut, 20 * MINUTE).then(() => answer(session));
  const withMessage = (session) => session.bot.pushMessage('hello');
  /** Its name, how to cause it, and for one that no repair may touch, how the owner ends it. */
  const FAULTS = [
    ['PLUGIN_DEAD', (s) => signal(s.pollerPid, 'SIGKILL')],
    ['PLUGIN_DEAD', (s) => signal(s.pollerPid, 'SIGTERM')],
    ['CLAUDE_DEAD', (s) => signal(s.claude.pid, 'SIGKILL')],
    ['STOPPED', (s) => s.quit()],
    ['STUCK_INBOX', (s) => signal(s.pollerPid, 'SIGSTOP').then(() => withMessage(s))],
    ['MCP_STALE', (s) => api.fail({ with: 'hang', method: 'getUpdates', token: s.bot.token, times: 1 })],
    ['TOKEN_REJECTED', (s) => s.bot.revoke(), (s) => Object.assign(s.bot, { revoked: false })],
    ['LOGIN_EXPIRED', endTurn('login'), answer],
    ['CONTEXT_FULL', endTurn('contextFull'), answerOnceLoggedIn],
    ['NEEDS_INPUT', (s) => s.setStatus('waiting', { at: Date.now() - 5 * MINUTE }), (s) => s.setStatus('idle')],
  ];
  const forAWhile = (status, ms) => async (s) => {
    s.setStatus(status);
    await sleep(ms);
    s.setStatus('idle');
  };
  const BLIPS = [
    (s) => s.owner.setup !== 'unit' && s.sendKeys('/mcp reconnect plugin:telegram:telegram', 'Enter'),
    forAWhile('waiting', 0.75 * MINUTE),
    forAWhile('busy', 2.5 * MINUTE),
    (s) => Array.from({ length: 200 }, () => withMessage(s)),
    async (s) => {
      api.fail({ with: 429, retryAfter: 120, method: 'getUpdates', token: s.bot.token, times: 1 });
      withMessage(s);
      await sleep(2.1 * MINUTE);
    },
  ];

  async function suffer(session, [expected, cause, cure], inPause: boolean) {
    const { name, owner } = session;
    const isExit = expected === 'CLAUDE_DEAD' || expected === 'STOPPED';
    // A supervisor brings claude back by itself, often before there is anything to tell.
    const mendsItself = isExit && owner.isSupervised;
    const staysStopped = expected === 'STOPPED' && !owner.isSupervised;
    const fault = { name, setup: owner.setup, expected, mendsItself, isCurable: !cure && !staysStopped };
    Object.assign(fault, { from: Date.now(), to: Infinity });
    const [old, launches] = [session.pollerPid, session.launches.length];
    const isRepaired = () => session.pollerPid !== old && isAlive(session.pollerPid) && session.bot.isPolled;
    const within = (ms, condition) => waitFor(condition, ms).catch(() => false);
    const told = (sign, ms = 7 * MINUTE) =>
      within(ms, () => notices().some((n) => n.name === name && n.at > fault.from && sign.test(n.text)));
    faults.push(fault);
    const isPaused = inPause && !mendsItself && !staysStopped;
    if (isPaused) await run('mcp-watchdog', 'pause', name, '--for', '90s');
    await cause(session);
    if (isPaused) {
      others.pauses++;
      fault.wasTouchedInPause = await within(70_000, isRepaired);
    }
    if (staysStopped) {
      await told(/^⏹/u);
      fault.wasStartedUnasked = await within(1.5 * MINUTE, () => session.launches.length > launches);
      fault.isStartedByOwner = true;
      if (!fault.wasStartedUnasked) await owner.startByHand();
    } else {
      if (!mendsItself) await told(/^(🔴|🟠|✅)/u);
      if (cure) await cure(session);
      else fault.wasRepaired = await within(8 * MINUTE, isRepaired);
      await told(/^(✅|🟠)/u, mendsItself ? 10_000 : undefined);
    }
    fault.to = Date.now();
  }

  async function live(session, random) {
    const pick = (items) => items[Math.floor(random() * items.length)];
    answer(session);
    // The third incident is told as flapping, and a fourth rightly would not be.
    for (let incidents = 0; incidents < 3 && Date.now() < end; incidents++) {
      await calm(0.3 + 3 * random());
      others.blips++;
      await pick(BLIPS)(session);
      await calm(1.2 + 2 * random());
      const fault = pick(FAULTS.filter(([name]) => !(isLoggedOut && name === 'LOGIN_EXPIRED')));
      const isLogin = fault[0] === 'LOGIN_EXPIRED';
      isLoggedOut ||= isLogin;
      await suffer(session, fault, random() < 0.15);
      if (isLogin) isLoggedOut = Boolean(await sleep(MINUTE));
    }
  }

  async function harassWatchdog(random) {
    while (Date.now() < end) {
      await sleep((0.5 + 2 * random()) * MINUTE);
      others.failedSends++;
      api.fail({ with: [500, 'html', 'reset', 429][Math.floor(random() * 4)], method: 'sendMessage', times: 1 });
      if (random() < 0.6) continue;
      const mainPid = async () =>
        Number(await run('systemctl', '--user', 'show', '-P', 'MainPID', 'mcp-watchdog.service'));
      const pid = await waitFor(mainPid, 2 * MINUTE).catch(() => 0);
      if (!pid || !isAlive(pid)) continue;
      await signal(pid, 'SIGKILL').catch(() => {});
      others.killedTicks = killedTicks.push(Date.now());
    }
  }

  const lives = Object.values(sessions).map((session, at) => live(session, randomFrom(seed * 7919 + at * 104_729)));
  await Promise.all([...lives, harassWatchdog(randomFrom(seed * 104_729))]);
  const launches = Object.values(sessions).flatMap(({ name, launches }) =>
    launches.slice(1).map(({ at }) => ({ name, at })),
  );
  // The guard's alerts about killed ticks name no session.
  return { faults, notices: notices().filter(({ name }) => name), launches, killedTicks, others };
}
