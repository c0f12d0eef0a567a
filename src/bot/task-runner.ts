import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../config/settings.ts';
import { describeError } from '../system/errors.ts';
import { log } from '../system/log.ts';
import type { Chat } from './chat.ts';
import { runClaude } from './claude.ts';
import { prepareLaunch } from './launch.ts';
import { cause, reply, task as say, taskPrompt } from './lexicon.ts';
import { whyFailed } from './outcome.ts';
import { endTaskProcesses } from './process-tree.ts';
import { Relay } from './relay.ts';
import { type BotSettings, INPUT, needsInput, type Task } from './settings.ts';
import { listenForTool } from './tool-socket.ts';

type StopReason = 'cancelled' | 'timedOut' | 'botStopped';

interface Run {
  task: Task;
  chat: Chat;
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
  private current: Run | undefined;
  private isStopped = false;

  constructor(
    private readonly settings: BotSettings,
    private readonly general: Settings,
  ) {
    this.scratch = join(settings.folder, 'task');
  }

  describe(): string | undefined {
    return this.current && say.running(this.current.task.name, performance.now() - this.current.startedAt);
  }

  /** The task's own chat hears of it from `run`, once the processes are gone. */
  cancel(chat: Chat): string {
    if (!this.current) return say.nothingToCancel;
    this.end('cancelled');
    return chat.id === this.current.chat.id ? '' : say.cancelled(this.current.task.name);
  }

  stop(): void {
    this.isStopped = true;
    this.end('botStopped');
  }

  /** Removes whatever a task left, even under an earlier bot that was killed. */
  async clearAway(): Promise<void> {
    await endTaskProcesses(this.scratch);
    rmSync(this.scratch, { recursive: true, force: true });
  }

  /** Answers with what is left to tell the owner: nothing, when Claude has reported for itself. */
  async run(task: Task, input: string, chat: Chat): Promise<string> {
    // "/cancel" and a new task often come in one breath.
    while (this.current?.ending.signal.aborted) await sleep(50);
    if (this.isStopped) return reply.closing(task.name, input);
    if (this.current) return say.busy(this.current.task.name, performance.now() - this.current.startedAt);
    if (!input && needsInput(task)) return reply.usage(task);
    const run = { task, chat, startedAt: performance.now(), ending: new AbortController() };
    this.current = run;
    const timer = setTimeout(() => this.end('timedOut'), task.timeout);
    const acknowledged = chat.say(say.accepted(task.name, input));
    const problem = await chat.typingDuring(this.perform(run, input, acknowledged)).catch(describeError);
    clearTimeout(timer);
    await this.clearAway().finally(() => {
      this.current = undefined;
    });
    await acknowledged;
    if (run.ending.signal.reason === 'cancelled') return say.cancelled(task.name);
    if (!problem) return '';
    log('warning', say.failed(task.name, problem));
    return say.failed(task.name, problem);
  }

  private end(reason: StopReason): void {
    this.current?.ending.abort(reason);
  }

  /** Answers with the problem, if there was one. */
  private async perform(run: Run, input: string, acknowledged: Promise<void>): Promise<string | undefined> {
    const { task, chat } = run;
    const { signal } = run.ending;
    mkdirSync(this.scratch, { recursive: true, mode: 0o700 });
    const launch = prepareLaunch(task, this.scratch, this.settings, this.general);
    const relay = new Relay(chat, acknowledged, signal);
    const stopListening = await listenForTool(this.scratch, (request) => relay.send(request));
    try {
      const prompt = taskPrompt(chat.id, new Date(), task.timeout, requestFor(task, input));
      const outcome = await runClaude(launch, prompt, signal);
      // Claude may have given up on a message that is still waiting for Telegram.
      await relay.idle;
      if (signal.reason === 'botStopped') return cause.botStopped;
      if (signal.reason === 'timedOut') return cause.timedOut(task.timeout, outcome.apiTrouble);
      return whyFailed(outcome, relay);
    } finally {
      stopListening();
    }
  }
}
