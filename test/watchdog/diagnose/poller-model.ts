export const SECOND = 1000;
const POLL = 30 * SECOND;
const CLIENT_TIMEOUT = 304 * SECOND;
const HEADERS = 150;
/** Sizes of answers beyond their headers, with the status line and the TLS record. */
const BYTES = { short: 66, refusal: 184, webhookDeleted: 109, message: 340, handshake: 4800, tickets: 540 };

export const NETWORKS = {
  'behind nginx': { roundTrip: 80, idleClose: 75 * SECOND, requests: 100 },
  'with no connection reused': { roundTrip: 80, idleClose: 0, requests: 1 },
  'on loopback': { roundTrip: 0, idleClose: Infinity, requests: Infinity },
};

/** Records what the kernel would show of a poller's connections, from a script of the calls that it makes. */
export class PollerModel {
  now = 0;
  private readonly events = [];
  /** As in the plugin, polls have a connection of their own, and the short calls another. */
  private lane = 'polls';
  private readonly lanes = {};
  private lastInode = 0;

  constructor(private readonly network) {}

  private get socket() {
    return this.lanes[this.lane];
  }

  private set socket(socket) {
    this.lanes[this.lane] = socket;
  }

  private callAside(...sizes) {
    this.lane = 'calls';
    for (const bytes of sizes) this.call(0, bytes);
    this.lane = 'polls';
  }

  /** One request, which the server holds for `heldMs`. With no `bytes` the client gives up after that long. */
  call(heldMs, bytes?) {
    const { roundTrip, idleClose, requests } = this.network;
    if (this.socket && this.now - this.socket.idleSince > idleClose) this.close(this.socket.idleSince + idleClose);
    if (!this.socket) this.connect();
    this.record('sent');
    if (++this.socket.uses === 1 && roundTrip > 0) this.record('received', BYTES.tickets, this.now + roundTrip);
    this.now += heldMs + roundTrip;
    if (bytes) this.record('received', HEADERS + bytes);
    this.socket.idleSince = this.now;
    if (!bytes || this.socket.uses >= requests) this.close(this.now);
  }

  /** Repeats `step` until that time. */
  until(end, step) {
    while (this.now < end) step();
  }

  /** Polls until that time. The poll that is then out ends as `last` says, given how long it has been held. */
  pollUntil(end, last = (_heldMs) => this.poll()) {
    this.until(end - POLL - 3 * this.network.roundTrip, () => this.poll());
    last(Math.max(0, end - this.now));
  }

  poll = () => this.call(POLL, BYTES.short);
  hang = () => this.call(CLIENT_TIMEOUT);

  refuse(heldMs, pauseMs) {
    this.call(heldMs, BYTES.refusal);
    this.now += pauseMs;
  }

  /** The plugin calls deleteWebhook and setMyCommands before each new try. */
  conflictLap(heldMs) {
    this.refuse(heldMs, 0);
    this.callAside(BYTES.webhookDeleted, BYTES.short);
  }

  /** A message, then the typing indicator and a reaction. */
  chat(heldMs) {
    this.call(heldMs, BYTES.message);
    this.callAside(BYTES.short, BYTES.short);
  }

  download(ms) {
    this.call(0, BYTES.message);
    if (!this.socket) this.connect();
    this.record('sent');
    this.until(this.now + ms, () => {
      this.now += 200;
      this.record('received', 4000);
    });
    this.close(this.now);
  }

  socketsAt(time) {
    const sockets = new Map();
    for (const { at, inode, kind, bytes } of this.events) {
      if (at > time) continue;
      const socket = sockets.get(inode) ?? { inode, sent: 0, received: 0, bytesReceived: 0, msSinceReceive: time - at };
      sockets.set(inode, socket);
      if (kind === 'closed') sockets.delete(inode);
      socket[kind]++;
      socket.bytesReceived += bytes;
      socket[kind === 'sent' ? 'msSinceSend' : 'msSinceReceive'] = time - at;
    }
    return [...sockets.values()].map(({ sent, received, ...socket }) => ({
      ...socket,
      unread: 0,
      answers: Math.min(sent, received),
      surplusSent: sent - received,
      roundTripMs: this.network.roundTrip,
    }));
  }

  private connect() {
    this.socket = { inode: ++this.lastInode, uses: 0, idleSince: this.now };
    this.record('sent');
    this.now += this.network.roundTrip;
    this.record('received', BYTES.handshake);
  }

  private close(at) {
    this.record('closed', 0, at);
    this.socket = undefined;
  }

  private record(kind, bytes = 0, at = this.now) {
    this.events.push({ at, inode: this.socket.inode, kind, bytes });
  }
}
