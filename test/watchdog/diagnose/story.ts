import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { diagnoseAccounts } from '../../../src/watchdog/diagnose/account.ts';
import { CONVERSATION_RULES, describeHealth } from '../../../src/watchdog/diagnose/conversation-rules.ts';
import { diagnose } from '../../../src/watchdog/diagnose/diagnose.ts';
import { decide } from '../../../src/watchdog/incident/decide.ts';
import { incidentHolder } from '../../../src/watchdog/incident/holder.ts';
import { Memory } from '../../../src/watchdog/model/memory.ts';
import { linkIncident } from '../../../src/watchdog/model/state.ts';
import { observeConversations } from '../../../src/watchdog/observe/conversation.ts';
import { OWNER_ID } from '../../support/bot-api.ts';
import { Transcript } from '../../support/world/transcript.ts';
import { MINUTE, SECOND, Timeline } from '../incident/timeline.ts';

/** Above the kernel's highest pid, so that no real process is looked at. */
let lastPid = 5_000_000;

/** A session with real transcripts, whose processes are only described. */
class Cast {
  constructor(story, name, settings) {
    const dir = story.folder;
    Object.assign(this, { story, account: dir });
    this.session = { name, dir, hasClaude: true, off: [], allowFrom: [`${OWNER_ID}`], settings };
    this.clear();
    this.start();
  }

  newProcess() {
    return { pid: ++lastPid, start: this.story.reading.uptime / 10, state: 'S' };
  }

  /** A claude and its poller, on the present conversation. */
  start() {
    const { wall } = this.story.reading;
    this.claude = { ...this.newProcess(), startWall: wall, status: 'idle', statusWall: wall };
    this.reconnect();
  }

  reconnect() {
    this.poller = this.newProcess();
    this.story.wait(SECOND);
  }

  kill() {
    Object.assign(this, { claude: undefined, poller: undefined });
    this.story.wait(SECOND);
  }

  clear() {
    const id = randomUUID();
    this.transcript = new Transcript(
      join(this.story.folder, `${id}.jsonl`),
      id,
      () => this.story.wait(10).reading.wall,
    );
  }

  setStatus(status, waitingFor) {
    Object.assign(this.claude, { status, waitingFor, statusWall: this.story.reading.wall });
  }

  /** A Telegram message that is answered. */
  chat(id) {
    this.transcript.channelPrompt('Hello', { id });
    this.transcript.toolUse();
    this.transcript.turnEnd();
  }

  snapshot() {
    const { session, poller, failure, account, bot, story } = this;
    const { path } = this.transcript;
    if (existsSync(path)) utimesSync(path, 0, story.reading.wall / SECOND);
    const base = { session, clock: story.clock, outage: linkIncident(story.state, session.name) };
    if (failure) return { ...base, failure };
    const server = 'plugin:telegram:telegram';
    const claude = this.claude && { ...this.claude, transcript: path, server, account, configDir: story.folder };
    return { ...base, ...this.facts, claude, poller, bot: { kind: 'ok', pending: bot?.pending ?? 0 } };
  }
}

function linkVerdict(seen) {
  const { failure, claude, poller } = seen;
  if (failure) return { state: 'UNKNOWN', detail: failure };
  const fault = !claude ? 'CLAUDE_DEAD' : !poller ? 'PLUGIN_DEAD' : poller.thief && 'POLLER_STOLEN';
  if (fault) return { state: fault, detail: 'Down.', advice: 'Advice.' };
  const lost = CONVERSATION_RULES.SERVER_LOST(seen);
  return lost ? { ...lost, state: 'SERVER_LOST' } : { state: 'HEALTHY', detail: '', ...describeHealth('link', seen) };
}

/** Transcripts, rules and policy together, on a clock that the test moves. */
export class Story extends Timeline {
  folder = mkdtempSync(join(tmpdir(), 'story-'));
  casts = [];
  shown = 0;

  constructor() {
    super();
    // An uptime below the real one would be taken for a container's, and corrected.
    this.reading.uptime = 1e12;
    onTestFinished(() => rmSync(this.folder, { recursive: true }));
  }

  add(name = 'cc', settings = {}) {
    this.casts.push(new Cast(this, name, { timezone: 'UTC', claude_config_dir: this.folder, ...settings }));
    return this.casts.at(-1);
  }

  async look(after = SECOND) {
    this.wait(after);
    const { state, clock } = this;
    state.memory = Memory.parse(JSON.parse(JSON.stringify(state.memory)));
    const snapshots = this.casts.map((cast) => cast.snapshot());
    for (const { session } of snapshots) state.memory.sessions[session.name] ??= {};
    await observeConversations(snapshots, state.memory.sessions);
    const cases = snapshots.flatMap((seen) =>
      ['link', 'dialog', 'conversation', 'queue', 'reply'].map((topic) => {
        const verdict = topic === 'link' ? linkVerdict(seen) : diagnose(seen, topic);
        return { subject: seen.session.name, topic, verdict, action: 'notify' };
      }),
    );
    for (const { sessions, affected, verdict } of diagnoseAccounts(snapshots)) {
      const subject = incidentHolder(sessions, affected, state, clock);
      if (subject) cases.push({ subject, topic: 'account', affected, verdict, action: 'notify' });
    }
    const decision = decide(state, cases, { clock, host: 'vps1', timezone: 'UTC', timed: true });
    this.state = decision.state;
    this.deliver();
    return decision.recheckAt;
  }

  /** Ticks each minute and whenever a tick asks for one. Returns the start of each message sent meanwhile. */
  async run(length = 2 * MINUTE) {
    const end = this.clock.now + length;
    for (let next = await this.look(10); this.clock.now < end; ) {
      const { now } = this.clock;
      next = await this.look(Math.max(10, Math.min(next - now, MINUTE, end - now)));
    }
    const sent = this.sent.slice(this.shown);
    this.shown = this.sent.length;
    return sent.map(({ text }) => text.split(/\s/, 3).join(' '));
  }

  get last() {
    return this.sent.at(-1);
  }
}

/** A story whose one session has been looked at while it was well. */
export async function beginStory(settings) {
  const story = new Story();
  const cc = story.add('cc', settings);
  await story.run(MINUTE);
  return { story, cc };
}
