import { join, resolve } from 'node:path';
import { OWNER_ID } from '../support/bot-api.ts';
import { waitFor } from '../support/wait.ts';
import { runWarmCli } from '../support/warm-cli.ts';
import { readOrEmpty } from '../support/world/processes.ts';
import { createWorld } from '../support/world.ts';

export const send = (text: string, chat_id: number | string = OWNER_ID) => ({ send: { chat_id, text } });

export const labels = (message) => message.replyMarkup?.inline_keyboard.map((row) => row.map(({ text }) => text));

/** A world with a bot for `mcp-watchdog bot`, whose tasks run a scripted claude. */
export async function createBotWorld(options = {}) {
  const world = await createWorld({ runner: runWarmCli, ...options });
  const bot = world.api.addBot();
  const exec = (name: string) => `exec '${process.execPath}' '${resolve('test/bot', name)}' "$@"`;
  const launcher = `#!/bin/sh\nexport HOME='${world.home}'\n[ "$1" = auth ] && ${exec('auth-login.mjs')}\n${exec('print-mode.mjs')}\n`;
  world.writeFile('tasks-bin/claude', launcher, 0o755);
  Object.assign(world.env, { WATCHDOG_BOT_TOKEN: bot.token, WATCHDOG_CHAT_ID: `${OWNER_ID}` });
  const texts = () => bot.sent.map(({ text }) => text);

  async function start(env = {}) {
    const running = world.spawn(['bot'], { WATCHDOG_PATH: `${world.home}/tasks-bin:${world.env.PATH}`, ...env });
    const pidFile = join(world.stateDir, 'bot/bot.pid');
    await waitFor(() => readOrEmpty(pidFile) === `${running.child.pid}`);
    return running;
  }

  /** The first message that matches, of those from now on. */
  function hear(pattern = /./, from = bot.sent.length) {
    return waitFor(() => bot.sent.slice(from).find(({ text }) => pattern.test(text)));
  }

  async function ask(text: string, pattern = /./, fields = {}) {
    const answer = hear(pattern);
    bot.pushMessage(text, fields);
    return (await answer).text;
  }

  /** Presses the button with this label, and resolves with the next message. */
  function press(message, label: string, fromId = OWNER_ID) {
    const { callback_data } = message.replyMarkup.inline_keyboard.flat().find(({ text }) => text === label);
    const answer = hear();
    bot.pushCallback(callback_data, message, fromId);
    return answer;
  }

  /** Runs the two ticks that confirm a fault, and returns the last message of any bot. */
  async function alert() {
    await world.run(['tick']);
    await world.run(['tick']);
    return world.api.sent.at(-1);
  }

  /** What the scripted claude noted. */
  const noted = (what: 'runs' | 'answers' | 'children' | 'logins') =>
    readOrEmpty(join(world.home, `${what}.jsonl`))
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const script = (...steps) => world.writeFile('steps.json', JSON.stringify(steps));
  return { world, api: world.api, bot, texts, start, hear, ask, press, alert, noted, script };
}
