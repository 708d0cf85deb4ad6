// Builds a game for the browser, serves it as a plain static host would, and opens it in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import puppeteer from "puppeteer-core";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const TARGET = process.env.CARGO_TARGET_DIR ?? path.join(ROOT, "target");
// The native program that plays any example.
const PLAY = process.env.DESK_PLAY ?? path.join(ROOT, "target/debug/play");
// Screenshots are left here, for a person to look at.
export const SHOTS = path.join(TARGET, "screenshots");
// Nothing is timed. This only ends a test that would otherwise hang.
const PATIENCE_MS = 120_000;

const SWIFTSHADER = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"];
const RENDERERS = {
  WebGPU: [
    ...SWIFTSHADER,
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
  ],
  WebGL2: SWIFTSHADER,
  "the CPU": ["--disable-gpu", "--disable-3d-apis"],
};

// Returns the folder. Each program is built once in a run.
const built = new Set();
export function build(name) {
  if (!built.has(name)) {
    const isExample = fs.existsSync(path.join(ROOT, "examples/examples", `${name}.rs`));
    const ownProgram = ["run", "--quiet", "--package=desk-web", "--", "--package=desk-platforms", `--bin=${name}`];
    const level = process.env.DESK_OPT_LEVEL ? [`--opt-level=${process.env.DESK_OPT_LEVEL}`] : [];
    const command = [...(isExample ? ["web", name] : ownProgram), ...level];
    execFileSync("cargo", command, { cwd: ROOT, stdio: ["ignore", "ignore", "inherit"] });
    built.add(name);
  }
  return path.join(TARGET, "web", name);
}

export function temporaryFolder(t) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "desk-"));
  t.after(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

// Runs a game natively, with no window. Gives its report, or else what it logged.
export function playNatively(game, ...flags) {
  const run = spawnSync(PLAY, ["--headless", "--json", ...flags], { env: { ...process.env, GAME: game }, encoding: "utf8" });
  assert.ifError(run.error);
  return run.status === 0 ? JSON.parse(run.stdout) : { error: run.stderr };
}

export async function waitFor(what, look) {
  for (let waited = 0; waited < PATIENCE_MS; waited += 100) {
    const found = await look();
    if (found) return found;
    await sleep(100);
  }
  assert.fail(`${what} never came`);
}

// The only header is the type, which a browser demands for pages and scripts. `send` writes each body.
async function serve(t, folder, send) {
  const types = { ".html": "text/html", ".js": "text/javascript" };
  const server = http.createServer((request, response) => {
    const file = path.join(folder, decodeURIComponent(new URL(request.url, "http://localhost").pathname));
    if (!file.startsWith(folder) || !fs.existsSync(file)) return response.writeHead(404).end();
    response.setHeader("Content-Type", types[path.extname(file)] ?? "application/octet-stream");
    send(file, fs.readFileSync(file), response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/index.html`;
}

function findChromium() {
  const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  return process.env.CHROMIUM ?? onPath.find(fs.existsSync) ?? assert.fail("install Chromium, or set CHROMIUM");
}

// A tab of a new browser, which is closed with the test.
export class Tab {
  static async open(t, folder, { renderer = "WebGL2", size = [320, 240], density = 1, send } = {}) {
    const tab = new Tab();
    const browser = await puppeteer.launch({
      executablePath: findChromium(),
      protocolTimeout: PATIENCE_MS,
      timeout: PATIENCE_MS,
      defaultViewport: { width: size[0], height: size[1], deviceScaleFactor: density },
      // A hidden tab is to be treated as it is for a player.
      ignoreDefaultArgs: ["--disable-background-timer-throttling", "--disable-renderer-backgrounding"],
      args: [
        ...RENDERERS[renderer],
        // The viewport's setting alone does not change how many pixels a canvas covers.
        `--force-device-scale-factor=${density}`,
        "--disable-quic",
        "--disable-component-update",
        ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ],
    });
    t.after(() => browser.close());
    tab.renderer = renderer;
    tab.address = await serve(t, folder, send ?? ((_, bytes, response) => response.end(bytes)));
    tab.downloads = temporaryFolder(t);
    [tab.page] = await browser.pages();
    tab.page.setDefaultTimeout(PATIENCE_MS);
    tab.logged = [];
    tab.page.on("console", (message) => tab.logged.push(message.text()));
    tab.page.on("pageerror", (error) => tab.logged.push(`error: ${error}`));
    tab.devtools = await tab.page.createCDPSession();
    await tab.devtools.send("Browser.setDownloadBehavior", { behavior: "allow", downloadPath: tab.downloads });
    return tab;
  }

  load(...flags) {
    return this.page.goto(`${this.address}?${["--json", ...flags].map(encodeURIComponent).join("&")}`);
  }

  // Puppeteer's own `evaluate` counts as a gesture of the player, which would allow sound.
  async evaluate(expression) {
    const answer = await this.devtools.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
    assert.equal(answer.exceptionDetails?.exception.description, undefined);
    return answer.result.value;
  }

  // Waits until the page has left these states, and checks the state that it has come to.
  async #reach(wanted, passing) {
    const state = await waitFor(`the state ${wanted}`, async () => {
      const state = await this.evaluate("document.body.dataset.state");
      return !passing.includes(state) && state;
    });
    const text = await this.evaluate("document.querySelector('#outcome pre').textContent");
    assert.equal(state, wanted, `${text}\n${this.logged.join("\n")}`);
    return text;
  }

  // Loads the game, and waits for its first frames.
  async start(...flags) {
    await this.load(...flags);
    await this.#reach("running", ["loading"]);
    assert.equal(await this.evaluate("document.body.dataset.renderer"), this.renderer);
    await this.frames(3);
  }

  async report() {
    return JSON.parse(await this.#reach("ended", ["loading", "running"]));
  }

  failure() {
    return this.#reach("failed", ["loading", "running"]);
  }

  // The game takes a turn in each of these, unless it is idle.
  async frames(count) {
    for (let frame = 0; frame < count; frame++) await this.evaluate("new Promise(requestAnimationFrame)");
  }

  resize(width, height) {
    return this.page.setViewport({ ...this.page.viewport(), width, height });
  }

  async press(key) {
    await this.page.keyboard.press(key);
    await this.frames(3);
  }

  async click(x, y) {
    await this.page.mouse.click(x, y);
    await this.frames(3);
  }

  // Clicks a button of the page, and returns the path of the journal that this downloads.
  async downloadJournal(button = "#journal") {
    const before = fs.readdirSync(this.downloads);
    await this.page.click(button);
    const isNew = (name) => name.endsWith(".journal") && !before.includes(name);
    return path.join(this.downloads, await waitFor("the journal", () => fs.readdirSync(this.downloads).find(isNew)));
  }

  async screenshot(name) {
    fs.mkdirSync(SHOTS, { recursive: true });
    const file = path.join(SHOTS, `${name}-${this.renderer.replace("the ", "")}.png`);
    await this.page.screenshot({ path: file });
    return file;
  }
}
