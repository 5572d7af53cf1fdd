// Usage: time.js TARGET FOLDER. Times the package on each file, and prints the rows of tools/peers.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { dist } from "./support.js";

const { Dxshift, ShaderError } = await import(join(dist, "web/js/index.js"));
const dxshift = await Dxshift.load();
const [target, folder] = process.argv.slice(2);
const jobs = readdirSync(folder).map((name) => {
  const input = readFileSync(join(folder, name));
  return { input, options: { name, profile: /^\/\/ -T (\w+)/.exec(input.toString("latin1", 0, 32))?.[1] }, best: Infinity };
});
// The engine optimizes a function only once it has run for a while.
for (let pass = 0; pass < 8; pass++) {
  for (const job of jobs) {
    const start = performance.now();
    try {
      job.size = dxshift.translate(job.input, target, job.options).bytes.length;
    } catch (error) {
      if (!(error instanceof ShaderError)) throw error;
    }
    job.best = Math.min(job.best, performance.now() - start);
  }
}
for (const { options, size, best } of jobs) console.log([join(folder, options.name), size ? "ok" : "fail", best * 1e3, size ?? 0].join("\t"));
