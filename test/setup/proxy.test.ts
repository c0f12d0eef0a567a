import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { loadSettings } from '../../src/config/settings.ts';
import { createWorld } from '../support/world.ts';

/** A SOCKS5 proxy (RFC 1928) with no authentication, which leads every connection to one loopback port. */
async function startSocks(port) {
  const proxy = { connections: 0, port: 0 };
  const server = createServer(async (client) => {
    client.on('error', () => {});
    await once(client, 'data');
    client.write(Buffer.from([5, 0]));
    await once(client, 'data');
    proxy.connections++;
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    client.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  proxy.port = server.address().port;
  return proxy;
}

test('a SOCKS proxy works for alerts, and for curl, which the guard uses', async () => {
  const world = await createWorld({ api: { tls: true } });
  onTestFinished(() => world.cleanup());
  Object.assign(world.env, world.api.env);
  const proxy = await startSocks(Number(new URL(world.api.url).port));
  const { bot } = world.addSession();
  world.writeConfig(`proxy = "socks5://127.0.0.1:${proxy.port}"`);

  expect(await world.run(['test-alert'])).toMatchObject({ code: 0 });
  expect([world.api.sent.length, proxy.connections]).toEqual([1, 1]);

  const options = ['--proxy', loadSettings(world.env).proxy, '--cacert', world.env.NODE_EXTRA_CA_CERTS];
  const getMe = `${world.api.url}/bot${bot.token}/getMe`;
  const { stdout } = await execa('curl', ['-q', '-sS', ...options, getMe], { env: world.env, extendEnv: false });
  expect([JSON.parse(stdout).ok, proxy.connections]).toEqual([true, 2]);
});
