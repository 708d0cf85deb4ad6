// WebAssembly gives the pinned digests, and saves cross between it and this machine.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { ROOT, Tab, build, playNatively, temporaryFolder } from "./support.js";

const pinned = JSON.parse(fs.readFileSync(path.join(ROOT, "tests/platforms/pinned.json")));

test("the digests in a browser are the pinned ones, and so are those of saves that cross either way", async (t) => {
  const [fromHere, fromBrowser] = [temporaryFolder(t), temporaryFolder(t)];
  assert.deepEqual(playNatively("digests", `--write-saves=${fromHere}`), pinned);
  const tab = await Tab.open(t, build("digests"), { renderer: "the CPU" });
  await tab.load("--write-saves=made");
  assert.deepEqual(await tab.report(), pinned);

  for (const name of fs.readdirSync(fromHere)) {
    const made = await tab.evaluate(`Array.from(desk.files.read("made/${name}"))`);
    fs.writeFileSync(path.join(fromBrowser, name), Buffer.from(made));
    const given = [...fs.readFileSync(path.join(fromHere, name))];
    await tab.evaluate(`desk.files.write("given/${name}", new Uint8Array([${given}]))`);
  }
  assert.deepEqual(playNatively("digests", `--read-saves=${fromBrowser}`), pinned);
  await tab.load("--read-saves=given");
  assert.deepEqual(await tab.report(), pinned);
});
