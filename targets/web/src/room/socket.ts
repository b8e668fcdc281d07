// A WebSocket to a relay, as a carrier of datagrams: it opens again when it closes, and it drops
// what it cannot send now.

const RETRY_MS = 1000;
/** A room sends again what matters, and has no use for what is stale. */
const BACKLOG_BYTES = 32 * 1024;

export class RelaySocket {
  private socket: WebSocket;
  private received: number[][] = [];
  private hasOpened = false;

  /** `unreachable` is called if the first attempt fails. */
  constructor(
    private readonly url: string,
    private readonly unreachable: () => void,
  ) {
    this.socket = this.open();
  }

  /** What has come since the last call. */
  take(): number[][] {
    return this.received.splice(0);
  }

  send(datagram: number[]): void {
    const { socket } = this;
    if (socket.readyState === WebSocket.OPEN && socket.bufferedAmount < BACKLOG_BYTES) {
      socket.send(new Uint8Array(datagram));
    }
  }

  private open(): WebSocket {
    const socket = new WebSocket(this.url);
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => (this.hasOpened = true));
    socket.addEventListener("message", ({ data }: MessageEvent<unknown>) => {
      if (data instanceof ArrayBuffer) this.received.push([...new Uint8Array(data)]);
    });
    socket.addEventListener("close", () => {
      if (this.hasOpened) setTimeout(() => (this.socket = this.open()), RETRY_MS);
      else this.unreachable();
    });
    return socket;
  }
}
