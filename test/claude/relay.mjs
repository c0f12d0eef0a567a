// Joins loopback ports across network namespaces through socket files: relay.mjs inside|outside FOLDER PORT...
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [side, folder, ...ports] = process.argv.slice(2);
for (const port of ports) {
  const ends = [{ host: '127.0.0.1', port: Number(port) }, { path: `${folder}/${port}.sock` }];
  const [from, to] = side === 'inside' ? ends : ends.reverse();
  const server = createServer((client) => pipeline(client, connect(to), client, () => {}));
  await once(server.listen(from), 'listening');
}
console.log('ready');
// The pipe closes however the test ends.
process.stdin.on('end', () => process.exit()).resume();
