import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../../config/settings.ts';
import { describeError } from '../../system/errors.ts';
import { log } from '../../system/log.ts';
import { failure, type Result } from '../../system/result.ts';
import type { Chat } from '../chat.ts';
import { quoted, reply } from '../lexicon.ts';
import { endMarkedProcesses } from '../process-tree.ts';
import { type BotSettings, INPUT, needsInput, type Task } from '../settings.ts';
import { runClaude } from './claude.ts';
import { prepareLaunch } from './launch.ts';
import { cause, task as say, taskPrompt } from './lexicon.ts';
import { Relay } from './relay.ts';
import { judgeRun } from './run-report.ts';
import { listenForTool } from './tool-socket.ts';

type StopReason = 'cancelled' | 'timedOut' | 'botStopped';

interface RunningTask {
  task: Task;
  chat: Chat;
  general: Settings;
  startedAt: number;
  ending: AbortController;
}

function requestFor({ prompt, default: usual = '' }: Task, input: string): string {
  const text = input || usual;
  return prompt.includes(INPUT) ? prompt.split(INPUT).join(text) : `${prompt}\n\n${text}`.trim();
}

/** Runs one task at a time. */
export class TaskRunner {
  /** The running task's files. Its path also marks the task's processes. */
  private readonly scratch: string;
  private current: RunningTask | undefined;
  private isStopped = false;

  constructor(private readonly settings: BotSettings) {
    this.scratch = join(settings.folder, 'task');
  }

  describe(): string | undefined {
    return this.current && say.running(this.current.task.name, performance.now() - this.current.startedAt);
  }

  /** Returns whether a task was running. Its own chat is told by `run`, once the processes are gone. */
  async cancel(chat: Chat): Promise<boolean> {
    const run = this.current;
    this.end('cancelled');
    if (run && run.chat.id !== chat.id) await chat.say(say.cancelled(run.task.name));
    return run !== undefined;
  }

  stop(): void {
    this.isStopped = true;
    this.end('botStopped');
  }

  /** Removes whatever a task left, even under an earlier bot that was killed. */
  async removeLeftovers(): Promise<void> {
    await endMarkedProcesses(this.scratch);
    rmSync(this.scratch, { recursive: true, force: true });
  }

  /** Returns what is left to tell the owner, which is empty when Claude has sent its own report. */
  async run(task: Task, input: string, chat: Chat, general: Settings): Promise<string> {
    // A new task often follows /cancel at once, while the old one is still being ended.
    while (this.current?.ending.signal.aborted) await sleep(50);
    if (this.isStopped) return reply.closing(quoted(task.name, input));
    if (this.current) return say.busy(this.current.task.name, performance.now() - this.current.startedAt);
    if (!input && needsInput(task)) return reply.usage(task);
    const run = { task, chat, general, startedAt: performance.now(), ending: new AbortController() };
    this.current = run;
    const timer = setTimeout(() => this.end('timedOut'), task.timeout);
    const acknowledged = chat.say(say.accepted(task.name, input));
    const result = await chat
      .typingDuring(this.perform(run, input, acknowledged))
      .catch((error: unknown) => failure(describeError(error)));
    clearTimeout(timer);
    await this.removeLeftovers().finally(() => {
      this.current = undefined;
    });
    await acknowledged;
    if (run.ending.signal.reason === 'cancelled') return say.cancelled(task.name);
    if (result.ok) return '';
    log('warning', say.failed(task.name, result.reason));
    return say.failed(task.name, result.reason);
  }

  private end(reason: StopReason): void {
    this.current?.ending.abort(reason);
  }

  private async perform(run: RunningTask, input: string, acknowledged: Promise<unknown>): Promise<Result> {
    const { task, chat, general } = run;
    const { signal } = run.ending;
    mkdirSync(this.scratch, { recursive: true, mode: 0o700 });
    const launch = prepareLaunch(task, this.scratch, this.settings, general);
    const relay = new Relay(chat, acknowledged, signal);
    const stopListening = await listenForTool(this.scratch, (request) => relay.send(request));
    try {
      const prompt = taskPrompt(chat.id, new Date(), task.timeout, requestFor(task, input));
      const report = await runClaude(launch, prompt, signal);
      // Claude may have given up on a message that is still waiting for Telegram.
      await relay.idle;
      if (signal.reason === 'botStopped') return failure(cause.botStopped);
      if (signal.reason === 'timedOut') return failure(cause.timedOut(task.timeout, report.apiTrouble));
      return judgeRun(report, relay);
    } finally {
      stopListening();
    }
  }
}
