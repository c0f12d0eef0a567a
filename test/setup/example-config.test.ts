import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readBotSettings } from '../../src/bot/settings.ts';
import { ALL_KEYS, DEFAULTS } from '../../src/config/schema.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { setUp } from '../support/watchdog.ts';

test('the example loads with every line uncommented, has every key, and shows the true defaults', async () => {
  const world = await setUp();
  world.writeConfig(readFileSync('config/config.example.toml', 'utf8').replace(/^# /gm, ''));
  const settings = loadSettings({ HOME: world.home });
  const keys = [settings, ...Object.values(settings.sessions)].flatMap(Object.keys);
  expect(keys).toEqual(expect.arrayContaining([...ALL_KEYS, 'bot']));
  expect(settings).toMatchObject({ ...DEFAULTS, action: 'heal' });
  expect(readBotSettings(settings, {}).tasks.map(({ name }) => name)).toEqual(['news', 'summarize']);
});
