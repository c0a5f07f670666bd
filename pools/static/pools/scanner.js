import decodeQR from "./qr/decode.js";

const FRAME_MS = 120;
// A pass that stays in view is one scan, or its own second reading would turn green to amber.
const AWAY_MS = 2000;
// Enough for a code that fills a fifth of the picture, and quick on an old phone.
const LONGEST_SIDE = 960;

/** Shows the rear camera in `video`, and awaits `onScan` for each code that comes into view. */
export class Scanner {
  #video;
  #onScan;
  #canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  #lastSeen = new Map();

  constructor(video, onScan) {
    this.#video = video;
    this.#onScan = onScan;
  }

  get isOn() {
    return Boolean(this.#video.srcObject?.active);
  }

  async start() {
    const video = { facingMode: "environment", width: { ideal: 1280 } };
    const stream = await navigator.mediaDevices.getUserMedia({ video });
    this.stop();
    this.#video.srcObject = stream;
    await this.#video.play();
    this.#watch(stream);
  }

  stop() {
    this.#video.srcObject?.getTracks().forEach((track) => track.stop());
    this.#video.srcObject = null;
  }

  async #watch(stream) {
    while (this.#video.srcObject === stream) {
      const text = this.#read();
      if (text) {
        const isNew = performance.now() - (this.#lastSeen.get(text) ?? -Infinity) > AWAY_MS;
        if (isNew) await this.#onScan(text);
        this.#lastSeen.set(text, performance.now());
      }
      await new Promise((resolve) => setTimeout(resolve, FRAME_MS));
    }
  }

  #read() {
    const { videoWidth, videoHeight } = this.#video;
    if (!videoWidth) return "";
    const scale = Math.min(1, LONGEST_SIDE / Math.max(videoWidth, videoHeight));
    const width = (this.#canvas.canvas.width = Math.round(videoWidth * scale));
    const height = (this.#canvas.canvas.height = Math.round(videoHeight * scale));
    this.#canvas.drawImage(this.#video, 0, 0, width, height);
    try {
      return decodeQR(this.#canvas.getImageData(0, 0, width, height), { timeLimit: FRAME_MS / 2 });
    } catch {
      // That is how it says that the picture has no code.
      return "";
    }
  }
}
