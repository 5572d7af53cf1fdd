import { execFileSync } from "node:child_process";
import { resolve } from "node:path";

export const project = resolve(import.meta.dirname, "../../..");
const target = resolve(project, process.env.CARGO_TARGET_DIR ?? "target");
export const dist = resolve(target, "dist");

/** What the native command line prints, or undefined if it refuses. */
export function native(...words) {
  try {
    return execFileSync(process.env.DXSHIFT ?? resolve(target, "debug/dxshift"), words, { cwd: project, stdio: "pipe" });
  } catch (error) {
    if (error.status !== 1) throw error;
  }
}
