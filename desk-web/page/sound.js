// Plays a game's sound through Web Audio, which a browser allows only after the player's first gesture.
//
// The game mixes on the page's one thread, so a little sound is always queued ahead. A frame that outlasts the queue
// leaves a gap, and the queue is then kept longer for a while.

// The bounds of the queue, in seconds.
const SHORTEST_QUEUE = 0.04;
const LONGEST_QUEUE = 0.25;
// The queue shrinks by this share of the time that passes without a gap.
const RECOVERY = 0.001;
const TOP_UP_MS = 10;
// A finger counts as a gesture when it lifts.
const GESTURES = ["keydown", "pointerdown", "pointerup"];

export class Sound {
  #rate;
  #mix;
  #timer;
  #context;
  #queueSeconds = SHORTEST_QUEUE;
  // The frame of the context's clock at which the queue ends.
  #end;

  constructor() {
    for (const gesture of GESTURES) addEventListener(gesture, () => this.#resume(), { capture: true });
    // The world stands still in a hidden tab, and so does its sound.
    document.addEventListener("visibilitychange", () => (document.hidden ? this.#context?.suspend() : this.#resume()));
  }

  // `mix(count)` gives the next frames at this rate, each a left and then a right sample.
  play(rate, mix) {
    if (!globalThis.AudioContext) throw new Error("there is no Web Audio");
    this.stop();
    this.#rate = rate;
    this.#mix = mix;
    this.#timer = setInterval(() => this.#topUp(), TOP_UP_MS);
    // The gesture may have come while the game was loading.
    if (navigator.userActivation?.hasBeenActive) this.#resume();
  }

  // What is queued plays to its end.
  stop() {
    clearInterval(this.#timer);
    this.#mix = undefined;
  }

  #resume() {
    if (!this.#mix || navigator.userActivation?.hasBeenActive === false) return;
    this.#context ??= new AudioContext({ sampleRate: this.#rate });
    this.#context.resume();
  }

  #topUp() {
    if (this.#context?.state !== "running") return;
    const now = Math.ceil(this.#context.currentTime * this.#rate);
    const hasRunDry = this.#end < now;
    if (hasRunDry) this.#queueSeconds = Math.min(1.5 * this.#queueSeconds, LONGEST_QUEUE);
    const wantedEnd = now + Math.round(this.#queueSeconds * this.#rate);
    // The game mixes up to the present, so a new queue begins with silence.
    if (hasRunDry || this.#end === undefined) this.#end = wantedEnd;

    const count = wantedEnd - this.#end;
    if (count <= 0) return;
    this.#enqueue(this.#mix(count));
    this.#queueSeconds = Math.max(this.#queueSeconds - (RECOVERY * count) / this.#rate, SHORTEST_QUEUE);
  }

  #enqueue(samples) {
    const buffer = new AudioBuffer({ numberOfChannels: 2, length: samples.length / 2, sampleRate: this.#rate });
    for (const side of [0, 1]) {
      const channel = buffer.getChannelData(side);
      for (let frame = 0; frame < channel.length; frame++) channel[frame] = samples[2 * frame + side];
    }
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.connect(this.#context.destination);
    source.start(this.#end / this.#rate);
    this.#end += buffer.length;
  }
}
