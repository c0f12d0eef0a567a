import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { createServer, type Server, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import type { Certificate } from './certificate.ts';

/** How connections are treated. By default they are kept for ever and have no delay. */
export interface ConnectionOptions {
  /** A connection is closed after this long without a request. In nginx it is 75 s. */
  idleCloseMs?: number;
  /** The answer to this many requests says `Connection: close`. With 1, no connection is reused. */
  requestsPerConnection?: number;
  /** Delays the server's bytes. TLS session tickets then arrive after a connection's first request, as on a real network. */
  roundTripMs?: number;
}

function delayOutput(client: Socket, ms: number): Duplex {
  const delayed = new Duplex({
    read() {},
    write(chunk, _encoding, done) {
      setTimeout(() => client.write(chunk), ms);
      done();
    },
    final(done) {
      setTimeout(() => done(null), ms);
    },
    destroy(_error, done) {
      setTimeout(() => client.end(), ms);
      done(null);
    },
  });
  client.on('data', (chunk) => delayed.push(chunk));
  client.on('error', () => {}).on('close', () => delayed.destroy());
  return delayed;
}

/** One port in front of the Bot API, which handles connections as a reverse proxy does. */
export class FrontEnd {
  readonly server: Server;
  private readonly clients = new Set<Socket>();

  constructor(serve: RequestListener, tls: Certificate | undefined, options: ConnectionOptions) {
    const { idleCloseMs, requestsPerConnection = Infinity, roundTripMs } = options;
    const uses = new WeakMap<Socket, { requests: number; idleTimer?: NodeJS.Timeout }>();
    const http = tls ? createHttpsServer(tls) : createHttpServer();
    // Node's own idle limit is announced in a header, so clients would close first. nginx announces none.
    http.keepAliveTimeout = 0;
    http.on('request', (request, response) => {
      const { socket } = request;
      const use = uses.get(socket) ?? { requests: 0 };
      uses.set(socket, use);
      clearTimeout(use.idleTimer);
      if (++use.requests >= requestsPerConnection) response.setHeader('connection', 'close');
      response.on('finish', () => {
        if (idleCloseMs) use.idleTimer = setTimeout(() => socket.destroySoon(), idleCloseMs).unref();
      });
      serve(request, response);
    });
    this.server = createServer({ noDelay: true }, (client) => {
      this.clients.add(client);
      client.on('close', () => this.clients.delete(client));
      http.emit('connection', roundTripMs ? delayOutput(client, roundTripMs) : client);
    });
  }

  dropConnections(): void {
    for (const client of this.clients) client.destroy();
  }
}
