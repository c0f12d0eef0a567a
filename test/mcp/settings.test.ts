import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { timeFormatIn } from '../../src/mcp/lines.ts';
import { loadMcpSettings } from '../../src/mcp/settings.ts';
import { scratchFolder } from '../support/scratch.ts';

const folder = scratchFolder('settings-', afterAll);

beforeEach(() => {
  const before = process.cwd();
  process.chdir(folder);
  return () => process.chdir(before);
});

function load(env, file = '', dotenv = undefined) {
  writeFileSync('.env', file);
  return loadMcpSettings(env, { state_dir: '/state' }, dotenv);
}
const TELEGRAM_BOT_TOKEN = '12:abc';

test('has safe defaults, and one database for each bot', () => {
  expect(load({ TELEGRAM_BOT_TOKEN })).toEqual({
    token: '12:abc',
    folder: '/state/mcp-12',
    dbPath: '/state/mcp-12/messages.db',
    autoApprove: false,
    timeZone: 'UTC',
    pollSeconds: 25,
  });
});

test('reads a .env as people save it, under the environment', () => {
  const file =
    '\uFEFF# bot\r\n\r\nexport TELEGRAM_BOT_TOKEN="12:abc"\r\nauto_approve = True\r\nDB_PATH=a b.db\r\nTZ=Asia/Tokyo\r\nPOLL_TIMEOUT=9';
  expect(load({ POLL_TIMEOUT: '50', TZ: '' }, file, '.env')).toMatchObject({
    token: '12:abc',
    dbPath: join(folder, 'a b.db'),
    autoApprove: true,
    timeZone: 'Asia/Tokyo',
    pollSeconds: 50,
  });
});

test.each([
  ['CST-8', '1970-01-01 08:00:00'],
  ['UTC0', '1970-01-01 00:00:00'],
  [':/usr/share/zoneinfo/Asia/Tokyo', '1970-01-01 09:00:00'],
  ['', '1970-01-01 01:00:00'],
])('TZ=%s shows the epoch as %s', (TZ, shown) => {
  const { timeZone } = loadMcpSettings({ TELEGRAM_BOT_TOKEN, TZ }, { state_dir: '/', timezone: 'Europe/Berlin' });
  expect(timeFormatIn(timeZone)(0)).toBe(shown);
});

test('the open project’s .env is not read unless it is named', () => {
  const file = 'TELEGRAM_BOT_TOKEN=34:app\nAUTO_APPROVE=true\nDB_PATH=app.db\nTZ=Nowhere\n';
  expect(() => load({}, file)).toThrow('mcp --dotenv <that file>');
  expect(load({ TELEGRAM_BOT_TOKEN }, file)).toEqual(load({ TELEGRAM_BOT_TOKEN }));
});

test('the named file’s token outranks one that the client passed down', () => {
  expect(load({ TELEGRAM_BOT_TOKEN: '34:plugin' }, 'TELEGRAM_BOT_TOKEN=12:abc', '.env').token).toBe('12:abc');
});

test.each([
  ['missing.env', 'there is no such file'],
  ['/dev/zero', 'not a regular file'],
  ['.env', 'is not set in'],
])('refuses --dotenv %s', (path, part) => {
  expect(() => load({}, '', path)).toThrow(part);
});

test.each([
  [{ TELEGRAM_BOT_TOKEN: '' }, 'TELEGRAM_BOT_TOKEN is not set'],
  [{ TELEGRAM_BOT_TOKEN: 'secret' }, 'its value is secret'],
  [{ TZ: 'Mars/Olympus' }, 'TZ is "Mars/Olympus"'],
  [{ POLL_TIMEOUT: '51' }, 'from 1 to 50'],
  [{ POLL_TIMEOUT: '0' }, 'from 1 to 50'],
  [{ AUTO_APPROVE: 'maybe' }, 'true or false'],
])('refuses %j', (env, part) => {
  expect(() => load({ TELEGRAM_BOT_TOKEN, ...env })).toThrow(part);
});
