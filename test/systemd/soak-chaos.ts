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
  const [faults, killedTicks] = [[], []];
  const others = { blips: 0, pauses: 0, failedSends: 0, killedTicks: 0 };
  const notices = () =>
    api.sent.flatMap(({ text, at }) =>
      text.split('\n\n').map((part) => ({ text: part, at, name: /\[(\S+)\]/.exec(part)?.[1] })),
    );

  const answer = ({ transcript }) => transcript.answer();
  const withMessage = (session) => session.bot.pushMessage('hello');
  /** Its name, how to cause it, and for one that no repair may touch, how the owner ends it. */
  const FAULTS = [
    ['PLUGIN_DEAD', (s) => signal(s.pollerPid, 'SIGKILL')],
    ['PLUGIN_DEAD', (s) => signal(s.pollerPid, 'SIGTERM')],
    ['CLAUDE_DEAD', (s) => signal(s.claude.pid, 'SIGKILL')],
    ['STUCK_INBOX', (s) => signal(s.pollerPid, 'SIGSTOP').then(() => withMessage(s))],
    ['MCP_STALE', (s) => api.fail({ with: 'hang', method: 'getUpdates', token: s.bot.token, times: 1 })],
    ['TOKEN_REJECTED', (s) => s.bot.revoke(), (s) => Object.assign(s.bot, { revoked: false })],
    ['LOGIN_EXPIRED', (s) => s.transcript.apiError('login'), answer],
    ['CONTEXT_FULL', (s) => s.transcript.apiError('contextFull'), answer],
    ['NEEDS_INPUT', (s) => s.setStatus('waiting', { at: Date.now() - 5 * MINUTE }), (s) => s.setStatus('idle')],
  ];
  const forAWhile = (status, ms) => async (s) => {
    s.setStatus(status);
    await sleep(ms);
    s.setStatus('idle');
  };
  const BLIPS = [
    (s) => s.sendKeys('/mcp reconnect plugin:telegram:telegram', 'Enter'),
    forAWhile('waiting', 1.5 * MINUTE),
    forAWhile('busy', 2.5 * MINUTE),
    (s) => Array.from({ length: 200 }, () => withMessage(s)),
    async (s) => {
      api.fail({ with: 429, retryAfter: 120, method: 'getUpdates', token: s.bot.token, times: 1 });
      withMessage(s);
      await sleep(2.1 * MINUTE);
    },
  ];

  async function suffer(session, [expected, cause, cure], inPause: boolean) {
    const { name } = session;
    const fault = { name, expected, isCurable: !cure, from: Date.now(), to: Infinity };
    const old = session.pollerPid;
    const isRepaired = () => session.pollerPid !== old && isAlive(session.pollerPid) && session.bot.isPolled;
    const told = (sign) =>
      waitFor(() => notices().some((n) => n.name === name && n.at > fault.from && sign.test(n.text)), 7 * MINUTE).catch(
        () => {},
      );
    faults.push(fault);
    if (inPause) await run('mcp-watchdog', 'pause', name, '--for', '90s');
    await cause(session);
    if (inPause) {
      others.pauses++;
      fault.wasTouchedInPause = await waitFor(isRepaired, 70_000).catch(() => false);
    }
    await told(/^(🔴|🟠|✅)/u);
    if (cure) cure(session);
    else fault.wasRepaired = await waitFor(isRepaired, 7 * MINUTE).catch(() => false);
    await told(/^(✅|🟠)/u);
    fault.to = Date.now();
  }

  // A login is told once for the whole account, so only one session at a time may lose it.
  let isLoggedOut = false;
  async function live(session, random) {
    const pick = (items) => items[Math.floor(random() * items.length)];
    answer(session);
    // The third incident is told as flapping, and a fourth rightly would not be.
    for (let incidents = 0; incidents < 3 && Date.now() < end; incidents++) {
      await sleep((0.3 + 3 * random()) * MINUTE);
      others.blips++;
      await pick(BLIPS)(session);
      await sleep((1.2 + 2 * random()) * MINUTE);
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
