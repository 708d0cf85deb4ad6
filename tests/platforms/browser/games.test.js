// The examples, played with real clicks and keys on each renderer. A native replay of the journal is the oracle.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { PNG } from "pngjs";

import { SHOTS, Tab, build, playNatively } from "./support.js";

// The share of the pixels that differ visibly.
function difference(firstFile, secondFile) {
  const [first, second] = [firstFile, secondFile].map((file) => PNG.sync.read(fs.readFileSync(file)));
  assert.deepEqual([first.width, first.height], [second.width, second.height]);
  let different = 0;
  for (let at = 0; at < first.data.length; at += 4) {
    if ([at, at + 1, at + 2].some((byte) => Math.abs(first.data[byte] - second.data[byte]) > 12)) different++;
  }
  return different / (first.width * first.height);
}

// Plays, pauses, and has the journal replayed natively, which must give the same digest and the same picture.
class Player {
  static async start(t, game, renderer, ...flags) {
    const tab = await Tab.open(t, build(game), { renderer, size: [1280, 720] });
    await tab.start(...flags);
    return Object.assign(new Player(), { tab, game, flags });
  }

  // Lets the world run for at least this long, however slow the frames are.
  async run(seconds) {
    // A slow frame counts for no more than this, as the world drops time that it cannot make up for.
    const longestFrame = 0.04;
    let last = performance.now();
    while (seconds > 0) {
      await this.tab.frames(1);
      seconds -= Math.min((performance.now() - last) / 1000, longestFrame);
      last = performance.now();
    }
  }

  async replay() {
    const { tab, game } = this;
    await tab.press("F5");
    await tab.frames(5);
    const shown = await tab.screenshot(game);
    const journal = await tab.downloadJournal();
    const expected = path.join(SHOTS, `${game}-${tab.renderer}-native.png`);
    const flags = this.flags.filter((flag) => !flag.startsWith("--backend"));
    const report = playNatively(game, ...flags, `--replay=${journal}`, `--screenshot=${expected}`);
    assert.equal(path.basename(journal), `${game}-${report.digest}.journal`, report.error);
    // The figures about frames, and what is drawn at the pointer, belong to the window.
    assert.ok(difference(shown, expected) < 0.02, `${difference(shown, expected)} of ${shown} is not as in ${expected}`);
    assert.deepEqual(tab.logged.filter((line) => /^(error|warning)/.test(line)), []);
    return report;
  }
}

for (const renderer of ["WebGPU", "WebGL2"]) {
  test(`grenade on ${renderer}`, async (t) => {
    const player = await Player.start(t, "grenade", renderer);
    await player.tab.click(700, 250);
    await player.tab.press("m");
    await player.tab.click(900, 300);
    await player.run(0.2);
    assert.equal((await player.replay()).thrown, 2);
  });

  test(`shockwave on ${renderer}`, async (t) => {
    const backend = renderer === "WebGPU" ? "gpu" : "cpu";
    const player = await Player.start(t, "shockwave", renderer, "--size=128", "--debris=200", "--adapt=off", `--backend=${backend}`);
    await player.tab.click(700, 400);
    await player.run(2);
    const report = await player.replay();
    assert.ok(report.people_felled + report.windows_broken > 0, JSON.stringify(report));
  });

  test(`towers on ${renderer}`, async (t) => {
    const player = await Player.start(t, "towers", renderer);
    await player.tab.press("2");
    await player.tab.click(300, 260);
    await player.tab.press("n");
    await player.run(0.4);
    const report = await player.replay();
    assert.equal(report.wave, 1);
    assert.ok(report.enemies > 0 && report.credits !== 150, JSON.stringify(report));
  });

  test(`platformer on ${renderer}`, async (t) => {
    const player = await Player.start(t, "platformer", renderer);
    await player.tab.click(640, 100);
    await player.tab.page.keyboard.down("ArrowRight");
    await player.run(1);
    await player.tab.press("Space");
    await player.run(0.3);
    await player.tab.page.keyboard.up("ArrowRight");
    assert.ok((await player.replay()).coins > 0);
  });

  test(`the wave runs where ${renderer} lets it, and sees what it does natively`, async (t) => {
    const backend = renderer === "WebGPU" ? "gpu" : "cpu";
    const flags = ["--size=128", "--map=empty", "--source=64,64", "--probe=80,64", "--steps=120", "--debris=0"];
    const tab = await Tab.open(t, build("shockwave"), { renderer });
    await tab.load(...flags, "--csv=probe.csv", `--backend=${renderer === "WebGPU" ? "gpu" : "auto"}`);
    assert.equal((await tab.report()).backend, backend, tab.logged.join("\n"));

    const nativeFile = path.join(tab.downloads, "probe.csv");
    playNatively("shockwave", ...flags, `--csv=${nativeFile}`);
    const valuesOf = (csv) => csv.trim().split("\n").slice(1).map((row) => Number(row.split(",")[2]));
    const expected = valuesOf(fs.readFileSync(nativeFile, "utf8"));
    const values = valuesOf(await tab.evaluate("new TextDecoder().decode(desk.files.read('probe.csv'))"));
    const peak = Math.max(...expected);
    assert.ok(peak > 0 && values.length === 121);
    const tolerance = backend === "cpu" ? 0 : 1e-4 * peak;
    values.forEach((value, step) => assert.ok(Math.abs(value - expected[step]) <= tolerance, `step ${step}`));
  });
}

test("the governor shrinks a wave that is too large for the page's frames", async (t) => {
  const tab = await Tab.open(t, build("shockwave"));
  await tab.load("--size=4096", "--map=empty", "--seconds=2", "--refresh=60");
  const report = await tab.report();
  assert.ok(report.size < 4096 && report.turns > 0, JSON.stringify(report));
});

test("the folder of grenade is under 3 MB when it is compressed", (t) => {
  const folder = build("grenade");
  const sizes = fs.readdirSync(folder).map((name) => gzipSync(fs.readFileSync(path.join(folder, name))).length);
  const total = sizes.reduce((sum, size) => sum + size);
  t.diagnostic(`${total} bytes`);
  assert.ok(total < 3_000_000, `${total} bytes`);
});
