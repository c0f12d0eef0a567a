// These functions run inside the box, where they arrive as text: each can use nothing but its arguments.
import type { Scene } from './resident.ts';

export const SETUPS = ['pane', 'shell', 'loop', 'pane', 'slow-loop', 'shell', 'unit', 'loop'] as const;

/** Starts a session as its owner would, with a conversation, flags and a variable that every repair must keep. */
export async function startAsOwner({ world, sessions, waitFor }: Scene, name: string, setup: (typeof SETUPS)[number]) {
  const { execFileSync, spawnSync } = process.getBuiltinModule('node:child_process');
  const session = world.addSession(name);
  const conversation = crypto.randomUUID();
  world.writeFile(`.claude/projects/${session.cwd.replace(/[^a-z\d]/gi, '-')}/${conversation}.jsonl`, '');
  const flags = ['--channels', 'plugin:telegram@claude-plugins-official', '--model', `model-of-${name}`];
  const args = [...flags, '--resume', conversation];
  const env = { OWNERS_KEY: `key-of-${name}` };

  async function startByHand() {
    if (setup !== 'unit') {
      spawnSync('tmux', ['kill-session', '-t', `=${name}`], { env: world.env });
      const loop = { loop: 3, 'slow-loop': 30 }[setup];
      return session.start({ tmux: setup === 'pane' || 'shell', loop, args, env });
    }
    const variables = Object.entries({ ...world.env, ...env, TELEGRAM_STATE_DIR: session.dir });
    execFileSync('systemd-run', [
      ...['--user', '--quiet', `--unit=claude-${name}`, `--working-directory=${session.cwd}`],
      ...['--property=Restart=always', '--property=RestartSec=3'],
      ...variables.map((pair) => `--setenv=${pair.join('=')}`),
      ...[`${world.standInDir}/bin/claude`, ...args],
    ]);
    await waitFor(() => session.waitUntilPolling());
  }

  const isSupervised = setup !== 'pane' && setup !== 'shell';
  sessions[name] = Object.assign(session, { owner: { setup, isSupervised, startByHand } });
  await startByHand();
}

/** Until the chaos is over, notes each way in which a session is no longer as its owner made it. */
export async function auditSessions(scene: Scene): Promise<object[]> {
  const { sessions, isAlive, readFileSync } = scene;
  /** A claude that is being replaced may overlap with its successor for this long. */
  const OVERLAP_MS = 5000;
  const proc = (pid, file) => readFileSync(`/proc/${pid}/${file}`, 'utf8');

  function describe({ owner }, { pid, args, cwd, sessionId }) {
    const options = args.join(' ').split(/ (?=--)/);
    return {
      conversation: sessionId,
      folder: cwd,
      flags: String(options.filter((option) => !option.startsWith('--resume')).sort()),
      environment: /(?:^|\0)OWNERS_KEY=([^\0]*)/.exec(proc(pid, 'environ'))?.[1],
      supervisor:
        owner.setup === 'unit'
          ? proc(pid, 'cgroup')
          : owner.isSupervised && /PPid:\s*(\d+)/.exec(proc(pid, 'status'))[1],
    };
  }

  const changes = new Map();
  const note = (name, pid, what, found?) => changes.set(`${pid} ${what}`, { name, pid, what, found });
  const made = new Map(Object.values(sessions).map((session) => [session, describe(session, session.claude)]));
  while (!scene.isChaosOver) {
    for (const [session, original] of made) {
      const running = session.launches.filter(({ pid }) => isAlive(pid));
      const newest = running.at(-1);
      if (!newest) continue;
      if (running.length > 1 && Date.now() - newest.at > OVERLAP_MS) note(session.name, newest.pid, 'a second claude');
      try {
        const now = describe(session, newest);
        // A process that is exiting shows an empty environment.
        if (!proc(newest.pid, 'environ')) continue;
        for (const what in now) if (now[what] !== original[what]) note(session.name, newest.pid, what, now[what]);
      } catch (error) {
        if (isAlive(newest.pid)) throw error;
      }
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
  return [...changes.values()];
}
