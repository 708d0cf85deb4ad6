// Paces the game by the screen's refreshes, and measures their rate, which no browser tells.

// A measurement takes this many refreshes.
const SAMPLES = 12;

function nextRefresh() {
  return new Promise(requestAnimationFrame);
}

// The rate that some intervals between refreshes show. Those that are much longer than the rest have missed one.
export function rateOf(intervals) {
  const sorted = [...intervals].sort((a, b) => a - b);
  const short = sorted[Math.floor(sorted.length / 4)];
  const whole = sorted.filter((interval) => Math.abs(interval - short) <= short / 4);
  const mean = whole.reduce((sum, interval) => sum + interval) / whole.length;
  return Math.round(1000 / mean);
}

// This changes when the window moves to another screen.
function nameOfScreen() {
  return `${screen.width} ${screen.height} ${devicePixelRatio}`;
}

export class Pacer {
  // The screen's rate in hertz.
  rate = 60;
  #measuredOn;
  #lastRefresh = 0;
  #intervals = [];
  #requests = [];
  // End the present wait: its sleep, or the whole of it.
  #endSleep;
  #answer;

  // Only idle refreshes show the screen's own rate. A game that is too slow must not be taken for a slow screen.
  async measure() {
    const intervals = [];
    let last = await nextRefresh();
    while (intervals.length < SAMPLES) {
      const time = await nextRefresh();
      intervals.push(time - last);
      last = time;
    }
    this.rate = rateOf(intervals);
    this.#measuredOn = nameOfScreen();
  }

  // Sleeps for `sleep` ms or until it is woken, and gives the time of the refresh after that. A request ends the
  // wait at once, even in a hidden tab, and is given instead.
  next(sleep) {
    if (this.#requests.length > 0) return Promise.resolve(this.#requests.shift());
    return new Promise((resolve) => {
      this.#answer = resolve;
      this.#refreshAfter(sleep).then((time) => {
        if (this.#answer === resolve) this.#give(time);
      });
    });
  }

  wake() {
    this.#endSleep?.();
  }

  request(name) {
    if (this.#answer) this.#give(name);
    else this.#requests.push(name);
  }

  #give(answer) {
    this.#answer(answer);
    this.#answer = undefined;
  }

  async #refreshAfter(sleep) {
    // The wait for a refresh takes up the last part of the sleep.
    const period = 1000 / this.rate;
    if (sleep > 2 * period) {
      await new Promise((resolve) => {
        this.#endSleep = resolve;
        setTimeout(resolve, sleep - period);
      });
    }
    if (this.#measuredOn !== nameOfScreen()) await this.measure();
    const time = await nextRefresh();
    this.#noteRefresh(time);
    return time;
  }

  // Frames that come faster than the rate prove it wrong, as when the page was busy during the measurement.
  #noteRefresh(time) {
    if (time > this.#lastRefresh) this.#intervals.push(time - this.#lastRefresh);
    this.#lastRefresh = time;
    if (this.#intervals.length === SAMPLES) {
      const rate = rateOf(this.#intervals.splice(0));
      if (rate > 1.1 * this.rate) this.rate = rate;
    }
  }
}
