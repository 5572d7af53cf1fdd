// The page in headless Chromium. SCREENSHOTS names a folder for a picture after each test.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { dist, native, project } from "./support.js";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };
const TINT = "crates/dxshift/examples/tint.dxbc";
const server = createServer(({ url }, response) =>
  readFile(join(dist, "web", new URL(url, "http://localhost").pathname)).then(
    (content) => response.setHeader("Content-Type", TYPES[extname(url)]).end(content),
    () => response.writeHead(404).end(),
  ),
);
await once(server.listen(0, "127.0.0.1"), "listening");
const executablePath = process.env.CHROMIUM ?? String(execSync("command -v chromium")).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1440, height: 760 } });
page.setDefaultTimeout(120_000);
after(() => Promise.all([browser.close(), server.close()]));

const settled = () => page.waitForSelector("body[aria-busy=false]");
const text = (id) => settled().then(() => page.textContent(`#${id}`));
const surprises = [];
page.on("pageerror", (error) => surprises.push(error));
page.on("console", (message) => message.type() === "error" && surprises.push(message.text()));
await page.goto(`http://127.0.0.1:${server.address().port}/index.html`);
await settled();
page.context().on("request", (request) => surprises.push(request.url()));

function check(title, steps) {
  test(title, async () => {
    await steps();
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${title}.png`) });
    assert.deepEqual(surprises.splice(0), []);
  });
}

async function drop(files) {
  const entries = Object.entries(files).map(([name, content]) => [name, [...Buffer.from(content)]]);
  const dataTransfer = await page.evaluateHandle((entries) => {
    const transfer = new DataTransfer();
    for (const [name, bytes] of entries) transfer.items.add(new File([new Uint8Array(bytes)], name));
    return transfer;
  }, entries);
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await page.getByRole("heading", { name: entries.at(-1)[0] }).waitFor();
}

check("starts with an example", async () => {
  assert.match(await text("listing"), /dcl_sampler s0/);
  assert.match(await text("reflection"), /albedoTexture2D/);
  assert.match(await text("output"), /@fragment/);
});

check("translates each example", async () => {
  await page.selectOption("#target", "glsl");
  for (const index of [1, 2, 4, 3]) {
    await page.selectOption("#example", { index });
    assert.match(await text("output"), /void main/);
    assert.equal(await text("problems"), "");
  }
});

check("shows an error at its line", async () => {
  await page.selectOption("#example", { index: 1 });
  await settled();
  await page.fill("#source", (await page.inputValue("#source")).replace("-direction", "-directoin"));
  assert.match(await text("problems"), /lit\.hlsl:18:44.*directoin/);
  assert.match(await page.getAttribute("#painted > :nth-child(18)", "data-message"), /directoin/);
  assert.ok(await page.isDisabled("#download"));
  await page.click("#problems button");
  assert.ok(await page.$eval("#source", (area) => area.value.startsWith("directoin", area.selectionStart)));
});

check("downloads what the command line makes of dropped bytecode", async () => {
  await drop({ "tint.dxbc": readFileSync(join(project, TINT)) });
  await page.selectOption("#target", "spirv");
  assert.match(await text("output"), /OpEntryPoint Fragment/);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  assert.equal(download.suggestedFilename(), "tint.dxbc.spv");
  assert.deepEqual(readFileSync(await download.path()), native("convert", TINT, "--to", "spirv", "-o", "-"));
});

check("edits bytecode as assembly", async () => {
  await page.click("#edit-listing");
  await page.selectOption("#target", "hlsl");
  assert.match(await text("output"), /discard/);
});

check("opens a source in UTF-16 with its header", async () => {
  const source = '\ufeff#include "common\\Gain.h"\r\nfloat4 main() : SV_Target { return GAIN; }';
  await drop({ "gain.h": "#define GAIN 0.125", "wide.hlsl": Buffer.from(source, "utf16le") });
  assert.match(await text("listing"), /0\.125/);
});

check("opens an effect", async () => {
  await drop({ "sprite.fx": readFileSync(join(project, "crates/dxshift/examples/sprite.fx")) });
  assert.match(await text("reflection"), /Techniques/);
  assert.ok(await page.isEnabled("#download"));
});

check("keeps names and text as text", async () => {
  const shader = readFileSync(join(project, TINT));
  shader.write("<img a>!", shader.indexOf("Material"));
  await drop({ "<img src=x>.dxbc": shader });
  assert.match((await text("reflection")) + (await text("listing")), /<img a>!.*cbuffer <img a>!/s);
  assert.equal(await page.locator("img").count(), 0);
  await drop({ "<img src=y>.hlsl": "#error <img src=z>" });
  assert.match(await text("problems"), /<img src=y>\.hlsl:1.*<img src=z>/);
  assert.equal(await page.locator("img").count(), 0);
});
