// One WebTransport session or WebSocket, behind calls that never wait. See `pipe.rs` for the other half.

// While the game is not reading, the oldest packets past this many are dropped.
const MAX_QUEUED_PACKETS = 1024;

// Packets that the browser has not yet sent would only be stale, so few may wait.
const MAX_UNSENT_PACKETS = 64;

const MAX_UNSENT_BYTES = 4096;

export function pageSeconds() {
  return performance.now() / 1000;
}

/**
 * @param {string} url
 * @param {Uint8Array} fingerprint Empty when the browser's own roots are to be trusted.
 */
export function dial(url, fingerprint) {
  return url.startsWith("ws") ? new SocketPipe(url) : new SessionPipe(url, fingerprint);
}

class Pipe {
  /** @type {Uint8Array[]} */
  #queue = [];
  /** @type {string | undefined} */
  #cause;

  /** @param {Uint8Array} packet */
  take(packet) {
    if (this.#queue.push(packet) > MAX_QUEUED_PACKETS) this.#queue.shift();
  }

  /** @param {string} cause */
  end(cause) {
    this.#cause ??= cause;
  }

  cause() {
    return this.#cause;
  }

  /**
   * Copies the next packet that fits into `buffer`, and returns its length.
   * @param {Uint8Array} buffer
   */
  receive(buffer) {
    for (let packet = this.#queue.shift(); packet; packet = this.#queue.shift()) {
      if (packet.length > buffer.length) continue;
      buffer.set(packet);
      return packet.length;
    }
    return undefined;
  }
}

class SocketPipe extends Pipe {
  /** @type {WebSocket | undefined} */
  #socket;
  #hasOpened = false;

  /** @param {string} url */
  constructor(url) {
    super();
    // A browser does not tell a page which of these it was.
    const refusal = `no WebSocket to ${url.split("?")[0]}; check that the server has the feature \`websocket\`, that it takes this page's origin, and that the browser trusts its certificate`;
    try {
      this.#socket = new WebSocket(url);
    } catch (error) {
      this.end(`${refusal} (${error})`);
      return;
    }
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => {
      this.#hasOpened = true;
    };
    this.#socket.onmessage = ({ data }) =>
      data instanceof ArrayBuffer && this.take(new Uint8Array(data));
    this.#socket.onclose = () => this.end(this.#hasOpened ? "the connection ended" : refusal);
  }

  hasOpened() {
    return this.#hasOpened;
  }

  packetLimit() {
    return MAX_UNSENT_BYTES;
  }

  /** @param {Uint8Array} packet */
  send(packet) {
    const socket = this.#socket;
    if (socket?.readyState !== WebSocket.OPEN || socket.bufferedAmount > MAX_UNSENT_BYTES)
      return false;
    socket.send(packet.slice());
    return true;
  }

  close() {
    this.#socket?.close();
  }
}

class SessionPipe extends Pipe {
  /** @type {WebTransport | undefined} */
  #session;
  /** @type {WritableStreamDefaultWriter<Uint8Array> | undefined} */
  #writer;
  #unsent = 0;

  /**
   * @param {string} url
   * @param {Uint8Array} fingerprint
   */
  constructor(url, fingerprint) {
    super();
    // The argument is a view of WebAssembly's memory, which is good only during this call.
    const hashes = fingerprint.length ? [{ algorithm: "sha-256", value: fingerprint.slice() }] : [];
    this.#run(url, hashes).then(
      () => this.end("the other end closed the connection"),
      (error) => this.end(this.#explain(url, hashes.length > 0, error)),
    );
  }

  /**
   * @param {string} url
   * @param {WebTransportHash[]} serverCertificateHashes
   */
  async #run(url, serverCertificateHashes) {
    const session = new WebTransport(url, { serverCertificateHashes });
    this.#session = session;
    // The same failure reaches `ready` or the reader, and is explained there.
    session.closed.catch(() => {});
    await session.ready;
    // The standard has moved from one shared stream to a factory, and browsers have one or other.
    /** @type {WebTransportDatagramDuplexStream & { createWritable?: () => WritableStream }} */
    const datagrams = session.datagrams;
    // The standard has renamed these too.
    Object.assign(datagrams, {
      incomingHighWaterMark: MAX_QUEUED_PACKETS,
      incomingMaxBufferedDatagrams: MAX_QUEUED_PACKETS,
      outgoingHighWaterMark: MAX_UNSENT_PACKETS,
      outgoingMaxBufferedDatagrams: MAX_UNSENT_PACKETS,
    });
    this.#writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
    const reader = datagrams.readable.getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      this.take(next.value);
    }
  }

  /**
   * @param {string} url
   * @param {boolean} isPinned
   * @param {unknown} error
   */
  #explain(url, isPinned, error) {
    if (typeof WebTransport === "undefined") {
      return "this page has no WebTransport (it needs a recent browser, and HTTPS or localhost)";
    }
    const detail = error instanceof Error ? error.message : String(error);
    if (this.#writer) return `the connection ended (${detail})`;
    // A browser does not tell a page which of these it was.
    const trust = isPinned
      ? "that the fingerprint is its own, and that its certificate is under 13 days old"
      : "that the browser trusts its certificate, or else join with HOST:PORT#FINGERPRINT";
    return `cannot join ${url} (${detail}); check that the server is running with the feature \`webtransport\`, that it takes this page's origin, that the path's MTU is at least 1,280 bytes, ${trust}`;
  }

  hasOpened() {
    return this.#writer !== undefined;
  }

  packetLimit() {
    return this.#session?.datagrams.maxDatagramSize ?? 0;
  }

  /** @param {Uint8Array} packet */
  send(packet) {
    if (!this.#writer || this.cause() || this.#unsent >= MAX_UNSENT_PACKETS) return false;
    const settle = () => this.#unsent--;
    this.#unsent++;
    this.#writer.write(packet.slice()).then(settle, settle);
    return true;
  }

  close() {
    // Closing drops what is unsent, and the last packet tells the server why the player left.
    setTimeout(() => this.#session?.close(), this.#writer ? 100 : 0);
  }
}
