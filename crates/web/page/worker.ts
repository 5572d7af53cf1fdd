// Runs the compiler off the page's thread, so that typing never waits for it.

import { Dxshift } from "../js/index.js";
import { work, type Job, type Report } from "./job.js";

const loading = Dxshift.load();

onmessage = async ({ data }: MessageEvent<Job>) => {
  try {
    postMessage(work(await loading, data));
  } catch (error) {
    postMessage({ diagnostics: [{ severity: "error", message: String(error), file: "" }] } satisfies Report);
  }
};
