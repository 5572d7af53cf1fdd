// What the page asks of the compiler, and all that it shows of one shader.

import { ShaderError, type Diagnostic, type Dxshift, type Format, type Options, type Table } from "../js/index.js";

export interface Job {
  input: Uint8Array | string;
  options: Omit<Options, "read">;
  to: Format;
  /** The other files, by their names in lower case. */
  files: Map<string, Uint8Array>;
}

export interface Report {
  diagnostics: Diagnostic[];
  /** It is missing if the input itself is faulty. */
  shader?: {
    format: string;
    /** The entry points to choose from, and the one that is shown. */
    entries: string[];
    entry: string | undefined;
    json: string;
    tables: Table[];
    listing: { text: string; note: string } | Refusal;
    output: { bytes: Uint8Array<ArrayBuffer>; text: string; milliseconds: number } | Refusal;
  };
}

export interface Refusal {
  error: string;
}

/** The formats that are shown as their listings. */
export const BINARY: Format[] = ["spirv", "dxil", "dxbc", "d3dbc", "fxo"];

export function work(dxshift: Dxshift, { input, options: stated, to, files }: Job): Report {
  const options: Options = { ...stated, read: (name) => files.get(name.replace(/.*[/\\]/, "").toLowerCase()) };
  const diagnostics = new Map<string, Diagnostic>();
  const note = (found: Diagnostic[]) => found.forEach((it) => diagnostics.set(JSON.stringify(it), it));
  const attempt = <T>(step: () => T, isShown: (it: Diagnostic) => boolean): T | Refusal => {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof ShaderError)) throw error;
      note(error.diagnostics.filter(isShown));
      return { error: error.message };
    }
  };

  const reflection = attempt(() => ({ found: dxshift.reflect(input, to, options) }), () => true);
  if ("error" in reflection) return { diagnostics: [...diagnostics.values()] };
  const { format, entry_points } = reflection.found;
  const entries = entry_points.map((entry) => entry.name);
  const chosen = { ...options, entry: options.entry ?? entries[0] };

  const output = attempt(() => {
    const start = performance.now();
    const { bytes, text, warnings } = dxshift.translate(input, to, to === "fxo" ? options : chosen);
    const milliseconds = performance.now() - start;
    note(warnings);
    return { bytes, text: BINARY.includes(to) ? dxshift.disassemble(bytes).text : text, milliseconds };
  }, (it) => it.line !== undefined);
  const listing = attempt(() => {
    if (!["wgsl", "glsl"].includes(format)) return { text: dxshift.disassemble(input, options).text, note: "" };
    return { text: dxshift.disassemble(dxshift.translate(input, "dxil", chosen).bytes).text, note: "compiled to DXIL" };
  }, () => false);
  const [json, tables] = [JSON.stringify(reflection.found, null, 2), dxshift.describe(input, to, options)];
  return { diagnostics: [...diagnostics.values()], shader: { format, entries, entry: chosen.entry, json, tables, listing, output } };
}
