// The packed package, installed as a user installs it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { dist, native, project } from "./support.js";

const folder = mkdtempSync(join(tmpdir(), "dxshift-"));
after(() => rmSync(folder, { recursive: true }));
const version = String(native("--version")).trim().split(" ")[1];
writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
writeFileSync(join(folder, "user.js"), 'export * from "dxshift";');
execFileSync("npm", ["install", "--offline", "--silent", join(dist, `dxshift-${version}.tgz`)], { cwd: folder });
const { Dxshift, ShaderError } = await import(pathToFileURL(join(folder, "user.js")));
const dxshift = await Dxshift.load();
const tint = readFileSync(join(project, "crates/dxshift/examples/tint.dxbc"));
const hlsl = { name: "a.hlsl", profile: "ps_5_0" };

function refusal(call) {
  try {
    call();
  } catch (error) {
    assert.ok(error instanceof ShaderError && error.kind !== "internal", error);
    return error;
  }
}

test("gives the bytes of the command line for each fixture and format", () => {
  const names = readdirSync(join(project, "tests/fixtures")).filter((name) => /\.(d3dbc|dxbc|dxil)$/.test(name));
  assert.ok(names.length > 10);
  for (const path of names.map((name) => join(project, "tests/fixtures", name))) {
    const input = readFileSync(path);
    assert.equal(dxshift.disassemble(input).text, String(native("disasm", path)));
    assert.deepEqual(dxshift.reflect(input), JSON.parse(native("inspect", "--json", path)));
    for (const to of ["spirv", "dxil", "dxbc", "d3dbc", "glsl", "hlsl", "wgsl", "msl"]) {
      let bytes;
      refusal(() => (bytes = Buffer.from(dxshift.translate(input, to).bytes)));
      assert.deepEqual(bytes, native("convert", path, "--to", to, "-o", "-"), `${path} to ${to}`);
    }
  }
});

test("assembles its own listing", () => {
  assert.match(dxshift.disassemble(dxshift.assemble("vs_1_1\nmov oPos, c3").bytes).text, /mov oPos, c3/);
});

test("takes macros and included files, and may be called from its callback", () => {
  const read = (name, parent) => dxshift.reflect(tint) && `#define VALUE (GAIN * ${name.length + parent.length})`;
  const source = '#include "é.h"\nfloat4 main() : SV_Target { return VALUE; }';
  assert.match(dxshift.disassemble(source, { ...hlsl, defines: { GAIN: 0.5 }, read }).text, /l\(4\.50+,/);
  assert.throws(() => dxshift.translate(source, "dxbc", { ...hlsl, read: () => assert.fail("mine") }), /mine/);
});

test("reads the file of a flag anew for each call", () => {
  const count = (text) => dxshift.reflect(tint, "spirv", { flags: ["--bindings=a.toml"], read: () => text }).output.descriptors.length;
  assert.deepEqual([count(""), count("combine-samplers = true")], [3, 2]);
});

test("errors have their place", () => {
  const [first] = refusal(() => dxshift.translate("float4 main() : SV_Target {\n  return lost; }", "dxbc", hlsl)).diagnostics;
  assert.deepEqual([first.file, first.line, first.column, first.code], ["a.hlsl", 2, 10, 3004]);
  assert.equal(refusal(() => dxshift.translate(tint.subarray(0, 100), "spirv")).kind, "truncated");
  assert.equal(refusal(() => dxshift.translate(tint, "spirv", { flags: ["--nonsense"] })).kind, "options");
});

test("damaged and deep inputs end in output or an error", () => {
  for (let round = 0, seed = 1; round < 1000; round++) {
    const damaged = Uint8Array.from(tint);
    seed = (seed * 48271) % 0x7fffffff;
    damaged[seed % tint.length] = seed >> 16;
    refusal(() => dxshift.reflect(damaged));
  }
  const nested = (depth) => `float4 main(float x : A) : SV_Target { return ${"abs(".repeat(depth)}x${")".repeat(depth)}; }`;
  assert.ok(refusal(() => dxshift.translate(nested(100_000), "dxbc", hlsl)));
  assert.ok(dxshift.translate(nested(100), "dxbc", hlsl).bytes.length > 0);
});

test("its types accept the example of its README", () => {
  const [, example] = readFileSync(join(folder, "node_modules/dxshift/README.md"), "utf8").match(/```ts\n(.*?)```/s);
  const given = "declare const source: string, headers: Map<string, string>, device: { createShaderModule(_: { code: string }): void };";
  writeFileSync(join(folder, "example.ts"), given + example);
  const tsc = join(import.meta.dirname, "../node_modules/.bin/tsc");
  execFileSync(tsc, ["--strict", "--noEmit", "--module", "nodenext", "example.ts"], { cwd: folder, stdio: "inherit" });
});
