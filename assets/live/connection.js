// The socket to this page's run. See rlui/live_socket.py and rlui/frames.py for the other end.

const UNKNOWN_RUN = 4404;
const RETRY_MS = 1000;

function decode(buffer) {
  const headerLength = new DataView(buffer).getUint32(0, true);
  const header = new TextDecoder().decode(new Uint8Array(buffer, 4, headerLength));
  const revive = (value) => {
    if (value?.$array) {
      return new (value.$array === "u8" ? Uint8Array : Float32Array)(buffer, 4 + headerLength + value.at, value.length);
    }
    if (value && typeof value === "object") for (const key of Object.keys(value)) value[key] = revive(value[key]);
    return value;
  };
  return revive(JSON.parse(header));
}

export class Connection {
  constructor(path, { onframe, onlost }) {
    Object.assign(this, { path, onframe, onlost, waiting: [] });
    this.open();
  }

  open() {
    const socket = new WebSocket(new URL(this.path, location.origin.replace(/^http/, "ws")));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.waiting.splice(0).forEach((message) => socket.send(message));
    socket.onmessage = (event) => this.onframe(decode(event.data));
    socket.onclose = ({ code }) => {
      this.expired = code === UNKNOWN_RUN;
      if (this.expired) return this.onlost("This run has expired. Reload the page to start a new one.");
      this.onlost("The connection to the server was lost. Trying again…");
      this.retry = setTimeout(() => this.open(), RETRY_MS);
    };
    this.socket = socket;
  }

  send(control) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(control));
    else if (this.socket.readyState === WebSocket.CONNECTING) this.waiting.push(JSON.stringify(control));
  }

  askForNextFrame() {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send("ready");
  }

  close() {
    clearTimeout(this.retry);
    const { socket } = this;
    socket.onclose = socket.onmessage = null;
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  }
}
