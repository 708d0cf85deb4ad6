// What the page does for any game. `witness` reports what reached it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { PNG } from "pngjs";

import { ROOT, Tab, build, playNatively, temporaryFolder, waitFor } from "./support.js";

async function startWitness(t, flags = [], settings = {}) {
  const tab = await Tab.open(t, build("witness"), settings);
  await tab.start(...flags);
  return tab;
}

async function quit(tab) {
  await tab.page.keyboard.press("q");
  return tab.report();
}

const buttonsOf = (report) => report.witness.presses.map((press) => press.button);

test("keys, the pointer and a finger keep the browser's own timestamps", async (t) => {
  const tab = await startWitness(t, ["--patient"]);
  await sleep(1500);
  // All of these arrive together, but say that they happened earlier.
  const now = Date.now() / 1000;
  const send = (kind, ago, event) => tab.devtools.send(`Input.dispatch${kind}Event`, { ...event, timestamp: now - ago });
  await send("Key", 0.9, { type: "keyDown", code: "KeyA", key: "a" });
  await send("Mouse", 0.7, { type: "mousePressed", button: "right", x: 30, y: 40, clickCount: 1 });
  await send("Mouse", 0.6, { type: "mouseReleased", button: "right", x: 30, y: 40, clickCount: 1 });
  await send("Touch", 0.4, { type: "touchStart", touchPoints: [{ x: 50, y: 60 }] });
  await send("Touch", 0.3, { type: "touchEnd", touchPoints: [] });
  await tab.frames(3);

  const report = await quit(tab);
  assert.deepEqual(buttonsOf(report), ["Key('a')", "MouseRight", "MouseLeft", "Key('q')"]);
  const [key, click, touch] = report.witness.presses;
  assert.ok(Math.abs(click.stamp - key.stamp - 200) < 2 && Math.abs(touch.stamp - key.stamp - 500) < 2, JSON.stringify(report));
  assert.deepEqual([click.at, touch.at], [[30, 40], [50, 60]]);
  assert.deepEqual(report.witness.touches, ["Began [50, 60]", "Ended [50, 60]"]);
});

test("text and the wheel reach the game, and a chore runs with no thread", async (t) => {
  const tab = await startWitness(t);
  await tab.page.keyboard.type("Hi 5");
  await tab.devtools.send("Input.dispatchKeyEvent", { type: "keyDown", code: "Digit2", key: "é", text: "é" });
  await tab.press("Backspace");
  await tab.page.mouse.move(50, 50);
  await tab.page.mouse.wheel({ deltaY: -80 });
  await tab.frames(5);
  const report = await quit(tab);
  assert.match(report.witness.typed, /^Hi 5é\x08q?$/);
  assert.deepEqual(report.witness.scrolled.map(Math.abs), [0, 2]);
  assert.equal(buttonsOf(report).filter((button) => button === "WheelUp").length, 2);
  assert.ok(report.witness.chores > 0);
});

for (const renderer of ["WebGPU", "WebGL2", "the CPU"]) {
  test(`the canvas follows the page's size and density on ${renderer}`, async (t) => {
    const tab = await startWitness(t, [], { renderer, density: 2 });
    await tab.resize(500, 300);
    await tab.frames(5);
    const canvas = await tab.evaluate("['width', 'height'].map((side) => document.querySelector('canvas')[side])");
    assert.deepEqual(canvas, [1000, 600]);

    // The witness draws a disc of radius 50 around (100, 100).
    const shot = PNG.sync.read(fs.readFileSync(await tab.screenshot("witness")));
    const isDisc = (x, y) => shot.data.readUInt32BE(4 * (2 * y * shot.width + 2 * x)) === 0xd9480fff;
    assert.deepEqual([isDisc(148, 100), isDisc(152, 100), isDisc(100, 52), isDisc(100, 48)], [true, false, true, false]);
    await tab.click(120, 90);
    const report = await quit(tab);
    assert.deepEqual([report.points, report.witness.presses[0].at], [[500, 300], [120, 90]]);
  });
}

test("sound starts after the first gesture, and not before", async (t) => {
  const tab = await Tab.open(t, build("witness"));
  // Listens to what the page sends to the speakers.
  await tab.page.evaluateOnNewDocument(() => {
    const connect = AudioNode.prototype.connect;
    let analyser;
    globalThis.loudest = 0;
    AudioNode.prototype.connect = function (destination) {
      globalThis.hasSound = true;
      if (!analyser) {
        analyser = new AnalyserNode(this.context, { fftSize: 32768 });
        const samples = new Float32Array(analyser.fftSize);
        setInterval(() => {
          analyser.getFloatTimeDomainData(samples);
          globalThis.loudest = Math.max(globalThis.loudest, ...samples);
        }, 100);
      }
      connect.call(this, analyser);
      return connect.call(this, destination);
    };
  });
  await tab.start();
  await tab.frames(20);
  assert.equal(await tab.evaluate("globalThis.hasSound"), undefined);

  await tab.click(10, 10);
  await waitFor("sound", () => tab.evaluate("globalThis.hasSound"));
  await tab.frames(20);
  assert.equal(await tab.evaluate("loudest"), 0);
  await tab.press("b");
  await waitFor("the boom", async () => (await tab.evaluate("loudest")) > 0.05);
});

test("a hidden tab piles up no work, and writes the file of --save", async (t) => {
  const tab = await startWitness(t, ["--save=hidden.save"]);
  await tab.page.browser().newPage();
  await waitFor("the hiding", () => tab.evaluate("document.hidden"));
  await waitFor("the save", () => tab.evaluate("desk.files.read('hidden.save')?.length"));
  await sleep(3000);
  await tab.page.bringToFront();
  await tab.frames(5);
  const report = await quit(tab);
  assert.ok(report.wall_seconds - report.sim_seconds > 2.5 && report.dropped_seconds > 2.5, JSON.stringify(report));
});

test("a slot outlasts the page, and a journal goes on through a load and a restart", async (t) => {
  const tab = await startWitness(t);
  await tab.press("x");
  await tab.press("v");
  await waitFor("the slot", () => tab.evaluate("desk.files.read('saves/witness/quick.save')?.length"));
  await tab.start();
  for (const key of ["y", "r", "z", "l", "w"]) await tab.press(key);
  const report = await quit(tab);
  assert.deepEqual(buttonsOf(report), ["Key('x')", "Key('v')", "Key('w')", "Key('q')"]);

  const replayed = playNatively("witness", `--replay=${await tab.downloadJournal("#last-journal")}`);
  assert.equal(replayed.digest, report.digest, replayed.error);
});

test("a mistake is shown on the page, and its journal repeats it natively", async (t) => {
  const tab = await startWitness(t);
  await tab.page.keyboard.press("m");
  const [shown] = (await tab.failure()).split("\n");
  assert.match(shown, /^Witness\S+ at .*, handling `mistake`: .* has passed/);
  await tab.screenshot("mistake");
  const replayed = playNatively("witness", `--replay=${await tab.downloadJournal("#last-journal")}`);
  assert.ok(replayed.error?.includes(shown), JSON.stringify(replayed));
});

test("a panic, a wrong flag and a missing file are shown as text", async (t) => {
  const tab = await startWitness(t);
  await tab.page.keyboard.press("p");
  assert.match(await tab.failure(), /^<b>on purpose<\/b>\n\nat .*witness\.rs:\d+/);
  await tab.load("--no-such-flag");
  assert.match(await tab.failure(), /--no-such-flag/);
  await tab.load("--read=lost.txt");
  assert.match(await tab.failure(), /lost\.txt.*no such file/);
});

test("a main that fails before its game begins is told, with the files that it did not find", async (t) => {
  const tab = await startWitness(t);
  await tab.evaluate("desk.files.write('preload.txt', new TextEncoder().encode('art/lost.png'))");
  await tab.frames(5);
  await tab.load();
  assert.match(await tab.failure(), /before it started a game.\nIt did not find art\/lost\.png/);
});

test("the page shows progress while it loads, and the game reads the assets that came with it", async (t) => {
  const folder = temporaryFolder(t);
  const asset = "tests/platforms/pinned.json";
  const tool = ["run", "--quiet", "--package=desk-web", "--", "--package=desk-platforms", "--bin=witness"];
  execFileSync("cargo", [...tool, `--out=${folder}`, `--assets=${asset}`, "--", `--read=${asset}`], { cwd: ROOT });

  let sendRest;
  const send = (file, bytes, response) => {
    if (!file.endsWith(".wasm")) return response.end(bytes);
    const half = bytes.length >> 1;
    response.write(bytes.subarray(0, half));
    sendRest = () => response.end(bytes.subarray(half));
  };
  const tab = await Tab.open(t, folder, { send });
  await tab.load("--seconds=0.1");
  const position = () => tab.evaluate("document.querySelector('progress').position");
  await waitFor("progress", async () => (await position()) > 0.45);
  assert.ok((await position()) < 0.55);
  await tab.screenshot("loading");
  sendRest();
  assert.equal((await tab.report()).text, fs.readFileSync(path.join(ROOT, asset), "utf8"));
});
