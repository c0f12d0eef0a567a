import { expect, test } from 'vitest';
import { bootWithSession, SCOPES } from './fixture.ts';

test.each(SCOPES)(
  'as a %s unit, the bot logs under the watchdog’s tag, reads it back and runs doctor',
  async (scope) => {
    const box = await bootWithSession({ scope, tmux: true });
    const token = await box.inside(({ api }) => api.addBot().token);
    await box.manage(`WATCHDOG_BOT_TOKEN=${token} mcp-watchdog install --bot ${scope === 'system' ? '--system' : ''}`);
    const ask = async (text: string, part: string): Promise<string> => {
      await box.inside(({ api }, token, text) => api.bots.get(token).pushMessage(text), token, text);
      return box.message(part);
    };
    expect(await ask('/screen', '[cc]')).toContain('Claude Code');
    await ask('/doctor', 'All is well');

    await box.inside(({ sessions }) => process.kill(sessions.cc.pollerPid, 'SIGKILL'));
    await box.message('🔴 [cc] PLUGIN_DEAD');
    await ask('/restart cc force', 'Restarted cc');
    expect(await box.journal()).toContain('[cc] restart from Telegram');
    expect(await ask('/logs cc', 'from Telegram')).toMatch(/^\d\d:\d\d .*\[cc\].*PLUGIN_DEAD.*restart from Telegram/s);
  },
);
