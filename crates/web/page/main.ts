// The page's state and events.

import type { Diagnostic, Format } from "../js/index.js";
import { EXAMPLES, type Example } from "./examples.js";
import { BINARY, type Job, type Report } from "./job.js";
import { MOST_LINES, code, element, lines, problem, table } from "./view.js";

const TARGETS: Record<Format, [label: string, extension: string]> = {
  wgsl: ["WGSL", "wgsl"],
  spirv: ["SPIR-V", "spv"],
  glsl: ["GLSL", "glsl"],
  msl: ["MSL", "metal"],
  hlsl: ["HLSL", "hlsl"],
  dxil: ["DXIL", "dxil"],
  dxbc: ["DXBC", "dxbc"],
  d3dbc: ["Direct3D 9", "d3dbc"],
  fxo: ["Effect", "fxo"],
  ir: ["dxshift IR", "ir"],
};
const LANGUAGES = { hlsl: /\.(hlsli?|fxh?)$/i, wgsl: /\.wgsl$/i, glsl: /\.(glsl|vert|frag|comp)$/i };
const PROFILES = "ps_5_0 vs_5_0 cs_5_0 gs_5_0 hs_5_0 ds_5_0 ps_4_0 vs_4_0 ps_3_0 vs_3_0 ps_2_0 vs_2_0 fx_2_0 fx_5_0";

const byId = <T extends HTMLElement = HTMLElement>(id: string) => document.getElementById(id) as T;
const [language, target, example] = [byId<HTMLSelectElement>("language"), byId<HTMLSelectElement>("target"), byId<HTMLSelectElement>("example")];
const [profile, entry, flags] = [byId<HTMLInputElement>("profile"), byId<HTMLInputElement>("entry"), byId<HTMLInputElement>("flags")];
const [source, picker] = [byId<HTMLTextAreaElement>("source"), byId<HTMLInputElement>("files")];
const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });

let name = "";
/** The input, if it is not the text in the editor. */
let binary: Uint8Array | undefined;
const files = new Map<string, Uint8Array>();
let shader: Report["shader"];
/** The worker has one job at a time. Changes in the meantime make only one more. */
let state: "idle" | "working" | "outdated" = "idle";

function update(): void {
  document.body.ariaBusy = "true";
  if (state !== "idle") return void (state = "outdated");
  state = "working";
  const from = binary || language.value === "assembly" ? undefined : (language.value as keyof typeof LANGUAGES);
  byId("profile-field").hidden = from !== "hlsl";
  const words = flags.value.match(/(?:[^\s"]|"[^"]*")+/g)?.map((word) => word.replaceAll('"', ""));
  const options = { name, from, profile: (from === "hlsl" && profile.value.trim()) || undefined, entry: entry.value.trim() || undefined, flags: words };
  worker.postMessage({ input: binary ?? source.value, options, to: target.value as Format, files } satisfies Job);
}

worker.onmessage = ({ data }: MessageEvent<Report>) => {
  const isOutdated = state === "outdated";
  state = "idle";
  if (isOutdated) return update();
  shader = data.shader;
  showProblems(data.diagnostics);
  showShader();
  document.body.ariaBusy = "false";
};
worker.onerror = () => (byId("status").textContent = "The compiler did not load.");

function paint(): void {
  const painted = lines(source.value, language.value === "assembly");
  const isPlain = painted.length >= MOST_LINES;
  byId("editor").classList.toggle("plain", isPlain);
  byId("painted").replaceChildren(...(isPlain ? [] : painted));
}

function goTo(line: number, column: number): void {
  const before = source.value.split("\n", line);
  const start = [...(before.pop() ?? "")].slice(0, column - 1).join("");
  const offset = [...before, start].join("\n").length;
  source.setSelectionRange(offset, offset);
  source.focus();
  byId("painted").children[line - 1]?.scrollIntoView({ block: "center", inline: "start" });
}

function showProblems(diagnostics: Diagnostic[]): void {
  const painted = [...byId("painted").children];
  painted.forEach((line) => line.removeAttribute("data-message"));
  const items = diagnostics.map((it) => {
    const { line, column = 1 } = it;
    if (!line || it.file !== name) return problem(it, undefined);
    const marked = painted[line - 1];
    if (marked && !(marked.hasAttribute("data-message") && marked.className === "error")) {
      marked.className = it.severity;
      marked.setAttribute("data-message", it.message);
    }
    return problem(it, () => goTo(line, column));
  });
  byId("problems").replaceChildren(...items);
}

function showShader(): void {
  const output = shader && "bytes" in shader.output ? shader.output : undefined;
  byId<HTMLButtonElement>("download").disabled = !output;
  byId<HTMLButtonElement>("download-json").disabled = !shader;
  byId("edit-listing").hidden = !["dxbc", "d3dbc"].includes(shader?.format ?? "");
  byId("output-note").textContent = output ? `${output.bytes.length.toLocaleString("en")} bytes` : "";
  byId("status").textContent = output ? `Translated in ${Math.max(output.milliseconds, 0.1).toFixed(1)} ms` : "";
  // While a source is faulty, what it last gave stays in view.
  for (const id of ["listing", "reflection", "output"]) byId(id).classList.toggle("stale", !shader);
  if (!shader) return;
  const { listing, tables, entries } = shader;
  const fill = (id: string, content: { text: string } | { error: string }, isAssembly: boolean) => {
    const isUnfolded = byId(id).querySelector("details")?.open ?? false;
    byId(id).replaceChildren(...("error" in content ? [element("p", "error", content.error)] : code(content.text, isAssembly, isUnfolded)));
  };
  fill("listing", listing, true);
  fill("output", shader.output, BINARY.includes(target.value as Format));
  byId("listing-note").textContent = "note" in listing ? listing.note : "";
  byId("reflection").replaceChildren(...tables.map(table));
  byId("entries").replaceChildren(...entries.map((name) => new Option(name)));
  entry.placeholder = shader.entry ?? "main";
}

function show(newName: string, content: string | Uint8Array): void {
  [name, entry.value] = [newName, ""];
  [source.value, binary] = typeof content === "string" ? [content, undefined] : ["", content];
  language.value = Object.entries(LANGUAGES).find(([, pattern]) => pattern.test(name))?.[0] ?? "assembly";
  byId("name").textContent = name;
  byId("binary-facts").textContent = `A binary file of ${binary?.length.toLocaleString("en")} bytes.`;
  [byId("binary").hidden, byId("editor").hidden, language.hidden] = [!binary, !!binary, !!binary];
  for (const id of ["listing", "reflection", "output"]) byId(id).replaceChildren();
  paint();
  update();
}

function showExample(chosen: Example | undefined): void {
  if (!chosen) return;
  [profile.value, flags.value, example.value] = [chosen.profile || "ps_5_0", "", ""];
  show(chosen.name, chosen.text);
}

/** Unlike `File.text`, this follows a byte order mark. */
function textOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    [reader.onload, reader.onerror] = [() => resolve(reader.result as string), () => reject(reader.error)];
    reader.readAsText(file);
  });
}

/** Shows the first file that is no header or settings. All of them can be included, or named by a flag. */
async function open(chosen: File[]): Promise<void> {
  try {
    for (const file of chosen) files.set(file.name.toLowerCase(), new Uint8Array(await file.arrayBuffer()));
    const main = chosen.find((file) => !/\.(h|hlsli|fxh|inc|toml|json)$/i.test(file.name));
    if (!main) return update();
    const text = await textOf(main);
    if (/\.fx$/i.test(main.name) && !profile.value.startsWith("fx_")) profile.value = /technique1[01]/i.test(text) ? "fx_5_0" : "fx_2_0";
    show(main.name, text.includes("\0") ? new Uint8Array(await main.arrayBuffer()) : text);
  } catch (error) {
    showProblems([{ severity: "error", message: `cannot read the file: ${String(error)}`, file: "" }]);
  }
}

function download(content: BlobPart, extension: string): void {
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = `${name}.${extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

source.oninput = language.onchange = () => {
  paint();
  update();
};
profile.oninput = entry.oninput = flags.oninput = target.onchange = update;
example.onchange = () => showExample(EXAMPLES[example.value]);
byId("open").onclick = () => picker.click();
picker.onchange = () => open([...(picker.files ?? [])]).finally(() => (picker.value = ""));
byId("download").onclick = () => shader && "bytes" in shader.output && download(shader.output.bytes, TARGETS[target.value as Format][1]);
byId("download-json").onclick = () => shader && download(shader.json, "json");
byId("edit-listing").onclick = () => shader && "text" in shader.listing && show(`${name}.asm`, shader.listing.text);
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop") void open([...event.dataTransfer.files]);
};

target.append(...Object.entries(TARGETS).map(([format, [label]]) => new Option(label, format)));
example.append(...Object.keys(EXAMPLES).map((title) => new Option(title)));
byId("profiles").append(...PROFILES.split(" ").map((name) => new Option(name)));
byId("status").textContent = "Loading…";
showExample(Object.values(EXAMPLES)[0]);
