import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { checkHooks, installHooks, uninstallHooks } from '../../src/setup/hooks.ts';

const THEIRS = {
  model: 'opus',
  hooks: { Stop: [{ matcher: '', hooks: [{ type: 'command', command: 'mcp-watchdog hook && say done' }] }], Setup: [] },
  env: { KEY: 'made-up-secret' },
};
let dir = '';
let file = '';
let argv = [''];
const text = () => fs.readFileSync(file, 'utf8');
const settings = () => JSON.parse(text().trim());

beforeEach(() => {
  dir = fs.mkdtempSync(join(tmpdir(), 'hooks-'));
  file = join(dir, 'settings.json');
  argv = [process.execPath, join(dir, "it's a $(copy) hook .cjs")];
  fs.writeFileSync(argv[1], "require('fs').writeFileSync(__dirname + '/ran', process.argv[2]); console.log('noise')");
});
afterEach(() => fs.rmSync(dir, { recursive: true }));

test.each([
  ['two spaces', JSON.stringify(THEIRS, null, 2), /^\{\n {2}"model"/],
  ['one line', JSON.stringify(THEIRS), /^\{\n {2}"model"/],
  ['BOM, CRLF and tabs', `\uFEFF${JSON.stringify(THEIRS, null, '\t').replaceAll('\n', '\r\n')}`, /^\uFEFF\{\r\n\t"/],
])('merges into a file with %s, and gives its bytes back', (_, original, style) => {
  fs.writeFileSync(file, original);
  installHooks(dir, argv);
  expect(text()).toMatch(style);
  expect(Object.keys(settings())).toEqual(Object.keys(THEIRS));
  expect(settings().hooks.Stop).toEqual([...THEIRS.hooks.Stop, { hooks: [expect.objectContaining({ async: true })] }]);
  expect(checkHooks(dir)).toEqual({ installed: true, problems: [] });
  expect(installHooks(dir, argv)[0]).toContain('already');
  expect(fs.readFileSync(`${file}.mcp-watchdog.bak`, 'utf8')).toBe(original);
  uninstallHooks(dir);
  expect(text()).toBe(original);
  expect(checkHooks(dir)).toEqual({ installed: false, problems: [] });
});

test('replaces older entries, and uninstall keeps what was added since', () => {
  installHooks(dir, ['/old/node', '/old/entry.cjs']);
  installHooks(dir, argv);
  expect(text()).not.toContain('/old/');
  const edited = { ...settings(), theme: 'dark' };
  edited.hooks.Stop[0].hooks.push({ type: 'command', command: 'true' });
  fs.writeFileSync(file, JSON.stringify(edited));
  uninstallHooks(dir);
  expect(settings()).toEqual({ theme: 'dark', hooks: { Stop: [{ hooks: [{ type: 'command', command: 'true' }] }] } });
});

test.each([true, false])('writes through a link (target exists: %s) and keeps the mode', (exists) => {
  const target = join(dir, 'dotfiles.json');
  if (exists) fs.writeFileSync(target, '');
  if (exists) fs.chmodSync(target, 0o664);
  fs.symlinkSync('dotfiles.json', file);
  installHooks(dir, argv);
  expect(fs.lstatSync(file).isSymbolicLink()).toBe(true);
  expect(fs.statSync(target).mode & 0o777).toBe(exists ? 0o664 : 0o600);
  expect(checkHooks(dir).installed).toBe(true);
});

test.each([
  ['{\n"key": "made-up-secret",\n}', /not valid JSON on line 3/],
  ['{"key": made-up-secret}', /not valid JSON \(comments/],
  ['[]', /top level/],
  ['{"hooks": {"Stop": {}}}', /hooks\.Stop/],
  [Buffer.from('{"name": "caf\xe9"}', 'latin1'), /cannot be read/],
])('refuses %j and loses nothing', (content, cause) => {
  fs.writeFileSync(file, content);
  expect(() => installHooks(dir, argv)).toThrow(cause);
  expect(uninstallHooks(dir)).toEqual([]);
  expect(fs.readFileSync(file)).toEqual(Buffer.from(content));
});

test('a dry run writes nothing', () => {
  expect(installHooks(dir, argv, { dryRun: true })[0]).toContain('Would add');
  expect(fs.existsSync(file)).toBe(false);
  installHooks(dir, argv);
  expect(uninstallHooks(dir, { dryRun: true })[0]).toContain('Would remove');
  expect(checkHooks(dir).installed).toBe(true);
});

test('the command is silent and succeeds, also with the package or Node gone', () => {
  const runCommand = () => {
    const { command } = settings().hooks.Stop[0].hooks[0];
    const { status, stdout, stderr } = spawnSync('/bin/sh', ['-c', command], { input: '{}', encoding: 'utf8' });
    return [status, stdout, stderr];
  };
  installHooks(dir, argv);
  expect(runCommand()).toEqual([0, '', '']);
  expect(fs.readFileSync(join(dir, 'ran'), 'utf8')).toBe('hook');
  fs.rmSync(argv[1]);
  expect(runCommand()).toEqual([0, '', '']);
  expect(checkHooks(dir).problems).toEqual([{ problem: expect.stringContaining(argv[1]), fix: expect.any(String) }]);
  installHooks(dir, ['/gone/node', argv[1]]);
  expect(runCommand()).toEqual([0, '', '']);
});

test('the check names missing, blocking and disabled hooks', () => {
  installHooks(dir, argv);
  const edited = { ...settings(), disableAllHooks: true };
  edited.hooks.Stop = [];
  edited.hooks.PreToolUse[0].hooks[0].async = false;
  fs.writeFileSync(file, JSON.stringify(edited));
  expect(JSON.stringify(checkHooks(dir).problems)).toMatch(/for Stop\..*not async.*disableAllHooks/);
  fs.appendFileSync(file, ',');
  expect(checkHooks(dir).problems[0].problem).toContain('not valid JSON');
});
