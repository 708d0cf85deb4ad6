// Loads the game that game.json describes, and gives it the global `desk`, which is all that it knows of the page.
//
// The body's `data-state` is "loading", "running", "ended" or "failed", and its `data-renderer` says what draws.

import { Files } from "./files.js";
import { Pacer } from "./screen.js";
import { Sound } from "./sound.js";

const find = (selector) => document.querySelector(selector);
const pacer = new Pacer();
const files = new Files(showNotice);
const sound = new Sound();
let game;
// Whether `main` has called the runner, which shows every error from then on.
let hasBegun = false;

function showNotice(text) {
  console.warn(text);
  find("#notice").textContent = text;
  find("#notice").hidden = false;
}

// Only the first outcome is shown. A panic is followed by a trap, which says nothing more.
function showOutcome(state, heading, text) {
  if (!find("#outcome").hidden) return;
  document.body.dataset.state = state;
  find("#loading").hidden = true;
  find("#journal").hidden = true;
  find("#outcome").className = state;
  find("#outcome h1").textContent = heading;
  find("#outcome pre").textContent = text;
  find("#outcome").hidden = false;
  sound.stop();
  if (document.fullscreenElement) document.exitFullscreen();
}

function fail(error, place) {
  console.error(error);
  showOutcome("failed", "The game stopped with an error", place ? `${error}\n\nat ${place}` : error);
}

function download(bytes, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// On the developer's own machine, each part of the address's query is one more flag: ?--seed=3&--json. Anywhere else
// the query belongs to the host, and a stranger's link must not be able to overwrite a player's saves.
function flagsInAddress() {
  const isLocal = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  return isLocal ? location.search.slice(1).split("&").filter(Boolean).map(decodeURIComponent) : [];
}

globalThis.desk = {
  files,
  sound,
  commandLine() {
    hasBegun = true;
    return [game.name, ...game.flags, ...flagsInAddress()];
  },
  warn: (line) => (line.startsWith("error") ? showNotice(line) : console.warn(line)),
  fail,
  end: (report) => showOutcome("ended", "The game has ended", report),

  started(title, renderer) {
    document.title = title;
    document.body.dataset.state = "running";
    document.body.dataset.renderer = renderer;
    find("#loading").hidden = true;
  },

  next: (sleep) => pacer.next(sleep),
  wake: () => pacer.wake(),
  refreshRate: () => pacer.rate,
  timeOfEvent: () => window.event?.timeStamp ?? performance.now(),

  offerJournal() {
    find("#journal").hidden = false;
  },
  downloadJournal(journal, digest) {
    download(journal.slice(), `${game.name}-${digest}.journal`);
  },
  keepJournal(journal) {
    const copy = journal.slice();
    find("#last-journal").onclick = () => download(copy, `${game.name}.journal`);
    find("#last-journal").hidden = false;
  },
};

find("#again").onclick = () => location.reload();
find("#notice").onclick = () => (find("#notice").hidden = true);
find("#journal").onclick = () => {
  pacer.request("journal");
  find("canvas").focus();
};
document.addEventListener("visibilitychange", () => {
  if (document.hidden) pacer.request("hidden");
});
// Running out of memory or of stack is a trap, with no panic before it.
addEventListener("error", ({ error }) => error instanceof Error && failIfTrap(error));
addEventListener("unhandledrejection", ({ reason }) => failIfTrap(reason));

function failIfTrap(error) {
  if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError) fail(String(error));
}

async function fetchOrThrow(address, options) {
  const response = await fetch(address, options);
  if (!response.ok) throw new Error(`${address} cannot be fetched: ${response.status} ${response.statusText}`);
  return response;
}

// Fetches a file that game.json lists, and moves the bar as it comes.
async function fetchListed(folder, { path, version }) {
  const address = `${folder}${path.split("/").map(encodeURIComponent).join("/")}?${version}`;
  const counter = new TransformStream({
    transform(chunk, output) {
      find("progress").value += chunk.length;
      output.enqueue(chunk);
    },
  });
  const response = await fetchOrThrow(address);
  return new Uint8Array(await new Response(response.body.pipeThrough(counter)).arrayBuffer());
}

async function load() {
  game = await (await fetchOrThrow("game.json", { cache: "no-cache" })).json();
  document.title = game.name;
  find("#loading h1").textContent = `Loading ${game.name}`;
  find("progress").max = [game.wasm, ...game.assets].reduce((sum, file) => sum + file.bytes, 0);
  const [wasm, { default: start }] = await Promise.all([
    fetchListed("", game.wasm),
    import(`./game.js?${game.wasm.version}`),
    files.open(game.name),
    pacer.measure(),
    ...game.assets.map(async (asset) => files.ship(asset.path, await fetchListed("files/", asset))),
  ]);
  try {
    // This calls the game's `main`.
    await start({ module_or_path: wasm });
  } catch (error) {
    if (hasBegun || !(error instanceof WebAssembly.RuntimeError)) throw error;
  }
  if (!hasBegun) fail(whyMainEnded());
}

// What `main` returns or panics with goes to standard error, which a browser does not have.
function whyMainEnded() {
  const missed = [...files.missed].map((path) => `It did not find ${path}. Ship it with desk-web --assets.\n`);
  const advice = "To see the error itself here, do the work inside desk_game::run.";
  return `The program's main ended or panicked before it started a game.\n${missed.join("")}${advice}`;
}

load().catch((error) => fail(String(error)));
