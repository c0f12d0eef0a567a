import { expect, test } from 'vitest';
import { renderUnits } from '../../src/setup/units.ts';

const render = (changes = {}) =>
  renderUnits({
    templateDir: 'systemd',
    node: '/n/node',
    script: '/a b/100%/$x.cjs',
    settings: { configFile: '/c.toml', state_dir: '/s', path: '/p' },
    sessions: [{ dir: '/d/5% a' }],
    hasSandbox: true,
    hasBot: true,
    ...changes,
  });
const SERVICE = 'mcp-watchdog.service';

test('paths stay literal', () => {
  expect(render()[SERVICE]).toContain('\nExecStart=/n/node "/a b/100%%/$$x.cjs" tick --recheck\n');
  expect(render()['mcp-watchdog.path'].match(/^PathChanged=.*/gm)).toEqual([
    'PathChanged=/d/5%% a/bot.pid',
    'PathChanged=/s/wake',
  ]);
  expect(() => render({ sessions: [{ dir: '/d\nUser=root' }] })).toThrow('control character');
});

test('only system units name a user, and only they get mounts of their own', () => {
  expect(Object.values(render()).join('')).not.toMatch(/^(User|Protect|Private|Capability)\w*=/m);
  const system = render({ user: 'alice' });
  expect(
    Object.values(system)
      .join('')
      .match(/^User=alice$/gm),
  ).toHaveLength(3);
  expect(system[SERVICE]).toMatch(/^ProtectSystem=/m);
  expect(system['mcp-watchdog-bot.service']).toMatch(/PATH=\/p:.*WantedBy=multi-user.target/s);
});

test('there is no sandbox where a restarted session would inherit it', () => {
  expect(render({ user: 'bob', hasSandbox: false })[SERVICE]).not.toMatch(/NoNewPrivileges|Restrict|Protect/);
});
