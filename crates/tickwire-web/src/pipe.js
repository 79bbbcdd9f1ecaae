// One WebTransport session, behind calls that never wait. See `pipe.rs` for the other half.

// While the game is not reading, the oldest packets past this many are dropped.
const MAX_QUEUED_PACKETS = 1024;

// Packets that the browser has not yet sent would only be stale, so few may wait.
const MAX_UNSENT_PACKETS = 64;

export class Pipe {
  /** @type {WebTransport | undefined} */
  #session;
  /** @type {WritableStreamDefaultWriter<Uint8Array> | undefined} */
  #writer;
  /** @type {Uint8Array[]} */
  #queue = [];
  #unsent = 0;
  /** @type {string | undefined} */
  #cause;

  /**
   * @param {string} url
   * @param {Uint8Array} fingerprint Empty when the browser's own roots are to be trusted.
   */
  constructor(url, fingerprint) {
    // The argument is a view of WebAssembly's memory, which is good only during this call.
    const hashes = fingerprint.length ? [{ algorithm: "sha-256", value: fingerprint.slice() }] : [];
    this.#run(url, hashes).then(
      () => this.#end("the other end closed the connection"),
      (error) => this.#end(this.#explain(url, hashes.length > 0, error)),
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
    datagrams.incomingHighWaterMark = MAX_QUEUED_PACKETS;
    datagrams.outgoingHighWaterMark = MAX_UNSENT_PACKETS;
    this.#writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
    const reader = datagrams.readable.getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      if (this.#queue.push(next.value) > MAX_QUEUED_PACKETS) this.#queue.shift();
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
    return `cannot join ${url} (${detail}); check that the server is running with the feature \`webtransport\`, that the path's MTU is at least 1,280 bytes, ${trust}`;
  }

  /** @param {string} cause */
  #end(cause) {
    this.#cause ??= cause;
  }

  hasOpened() {
    return this.#writer !== undefined;
  }

  cause() {
    return this.#cause;
  }

  packetLimit() {
    return this.#session?.datagrams.maxDatagramSize ?? 0;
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

  /** @param {Uint8Array} packet */
  send(packet) {
    if (!this.#writer || this.#cause || this.#unsent >= MAX_UNSENT_PACKETS) return false;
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
