/** What a shader can be translated to. */
export type Format = "spirv" | "dxil" | "dxbc" | "d3dbc" | "glsl" | "hlsl" | "wgsl" | "msl" | "fxo" | "ir";

/** Bytecode, or text. */
export type Input = Uint8Array | ArrayBuffer | string;

/** Supplies a file, or `undefined` if there is none. `parent` is the file with the `#include`. */
export type Read = (name: string, parent: string | undefined) => Input | undefined;

export interface Options {
  /** The input's name in messages. Its extension tells the language of a source. */
  name?: string;
  /** The language of a source, whatever its name. */
  from?: "hlsl" | "wgsl" | "glsl";
  /** The profile to compile HLSL for, or to write DXBC or Direct3D 9 bytecode for, as in `ps_5_0`. */
  profile?: string;
  /** The entry point. For HLSL it is `main` by default. */
  entry?: string;
  /** HLSL macros and their text. */
  defines?: Record<string, string | number>;
  /** Any other flags of `dxshift convert`, as in `["--bind=t0=1:4", "--strip-names"]`. */
  flags?: string[];
  /** Supplies included files, and those that flags name. */
  read?: Read;
}

/** Why a call failed. */
export type Cause = "unknown-format" | "truncated" | "checksum" | "invalid" | "unsupported" | "limit" | "options" | "internal";

export interface Diagnostic {
  /** A note explains the error or warning before it. */
  severity: "error" | "warning" | "note";
  /** FXC's number for it. */
  code?: number;
  message: string;
  file: string;
  /** From 1 on. */
  line?: number;
  /** The character within the line, from 1 on. */
  column?: number;
  /** The byte of the input, for an error that has no line. */
  offset?: number;
}

export interface Output {
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** The bytes as UTF-8. */
  readonly text: string;
  readonly warnings: Diagnostic[];
}

/** Rows of equal length for people to read. */
export interface Table {
  title: string;
  /** The names of the columns, or nothing. */
  header: string[];
  rows: string[][];
}

/** One element of a signature. */
export interface Varying {
  semantic: string;
  index: number;
  system_value: string | null;
  register: number | null;
  mask: number;
  used: number;
  component: string;
  min_precision: string | null;
  stream: number;
  interpolation: string;
}

/** One member of a constant buffer or struct. */
export interface Member {
  name: string;
  offset: number;
  size: number;
  type: { class: string; base: string; rows: number; columns: number; elements: number; members: Member[] };
  used: boolean;
}

export interface Resource {
  name: string;
  /** As in `t0` or `b2,space1`. */
  register: string;
  /** `null` for an unbounded array. */
  count: number | null;
  kind: string;
  component: string;
  size: number;
  comparison: boolean;
  format: string | null;
  layout: { size: number; members: Member[] } | null;
}

/** Where one resource is in the output. */
export interface Placement {
  register: string;
  sampler: string | null;
  descriptor: string;
  set: number;
  binding: number;
  first_element: number;
  count: number | null;
  format: string | null;
}

/** The JSON of `dxshift inspect --json`. */
export interface Reflection {
  format: string;
  checksum: string | null;
  creator: string | null;
  parts: { name: string; offset: number; size: number }[];
  entry_points: { name: string; stage: string | null }[];
  stage: string;
  model: { major: number; minor: number };
  inputs: Varying[];
  outputs: Varying[];
  patch: Varying[];
  resources: Resource[];
  execution: { thread_group: [number, number, number]; [field: string]: unknown };
  features: string[];
  output: {
    format: Format;
    /** Why the shader cannot be translated to this format. */
    error: string | null;
    descriptors: Placement[];
    /** `element` counts within the signature of that side. */
    varyings: { side: "input" | "output" | "patch"; element: number; location: number }[];
    [field: string]: unknown;
  };
  [field: string]: unknown;
}
