// The socket to this page's run. See rlui/server/live_socket.py and rlui/server/frames.py for the other end.

import { rememberStep } from "./address.js";
import { afterTyping } from "./reruns.js";

const EXPIRED = "The server has closed this run. It will be restored in a moment, or when you reload. Its latest checkpoint is under Recent on the Runs page.";
const FORGOTTEN = "The server has closed this page's run. Reload the page.";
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

/** An arm's whole curves, from its new points and the first `kept` of those before. A band has three rows. */
function extended({ kept, ...arm }, before) {
  if (!kept) return arm;
  const join = (old, added, rows) => {
    const [oldWidth, addedWidth] = [old.length / rows, added.length / rows];
    const whole = new Float32Array(rows * kept + added.length);
    for (let row = 0; row < rows; row++) {
      const start = row * (kept + addedWidth);
      whole.set(old.subarray(row * oldWidth, row * oldWidth + kept), start);
      whole.set(added.subarray(row * addedWidth, (row + 1) * addedWidth), start + kept);
    }
    return whole;
  };
  const bands = Object.entries(arm.bands).map(([name, band]) => [name, join(before.bands[name], band, 3)]);
  return { ...arm, x: join(before.x, arm.x, 1), bands: Object.fromEntries(bands) };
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
    socket.onmessage = (event) => {
      const parts = decode(event.data);
      if (parts.curves) parts.curves = this.curves = parts.curves.map((arm, at) => extended(arm, this.curves?.[at]));
      if (parts.status?.revision !== undefined) {
        this.revision = parts.status.revision;
        rememberStep(this.path.split("/").at(-1), parts.status.clock);
      }
      this.onframe(parts);
    };
    socket.onclose = ({ code }) => {
      this.expired = code === UNKNOWN_RUN;
      if (this.expired) return this.onlost(this.revision === undefined ? FORGOTTEN : EXPIRED);
      this.onlost("The connection to the server was lost. Trying again…");
      this.retry = setTimeout(() => this.open(), RETRY_MS);
    };
    this.socket = socket;
  }

  send(control) {
    afterTyping(() => {
      if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(control));
      else if (this.socket.readyState === WebSocket.CONNECTING) this.waiting.push(JSON.stringify(control));
    });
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
