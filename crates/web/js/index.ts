import { Machine, bytesOf, type Answer, type Operation } from "./machine.js";
import type { Cause, Diagnostic, Format, Input, Options, Output, Reflection, Table } from "./types.js";

export type * from "./types.js";

/** A shader or its options were refused. The message has each diagnostic on a line, in FXC's form. */
export class ShaderError extends Error {
  override readonly name = "ShaderError";

  constructor(message: string, readonly kind: Cause, readonly diagnostics: Diagnostic[]) {
    super(message);
  }
}

/** The compiler. Every method runs at once, and throws a {@link ShaderError} for a bad shader. */
export class Dxshift {
  #module: WebAssembly.Module;
  #machine: Machine | undefined;

  private constructor(module: WebAssembly.Module, machine: Machine) {
    [this.#module, this.#machine] = [module, machine];
  }

  /** Loads `dxshift.wasm`, by default from beside this script. */
  static async load(source: URL | BufferSource | WebAssembly.Module = new URL("dxshift.wasm", import.meta.url)): Promise<Dxshift> {
    const module = source instanceof WebAssembly.Module ? source : await WebAssembly.compile(source instanceof URL ? await download(source) : source);
    const machine = new Machine();
    return new Dxshift(module, machine.attach(await WebAssembly.instantiate(module, machine.imports)));
  }

  /** Translates or compiles a shader. */
  translate(input: Input, to: Format, options: Options = {}): Output {
    return this.#call("dxshift_translate", input, to, options);
  }

  /** The stage, signatures, resources and layouts, and where each lands in the format `to`. */
  reflect(input: Input, to: Format = "spirv", options: Options = {}): Reflection {
    return JSON.parse(this.#call("dxshift_reflect", input, to, options).text) as Reflection;
  }

  /** The same as tables for people to read. */
  describe(input: Input, to: Format = "spirv", options: Options = {}): Table[] {
    return JSON.parse(this.#call("web_describe", input, to, options).text) as Table[];
  }

  /** Lists bytecode as Microsoft's compilers do, or SPIR-V. HLSL is first compiled for its profile. */
  disassemble(input: Input, options: Options = {}): Output {
    return this.#call("web_disassemble", input, undefined, options);
  }

  /** Assembles a listing of Direct3D 9 bytecode or DXBC, instruction for instruction. */
  assemble(listing: Input, options: Pick<Options, "name"> = {}): Output {
    return this.#call("dxshift_assemble", listing, undefined, options);
  }

  #call(operation: Operation, input: Input, to: Format | undefined, options: Options): Output {
    const [name, flags, thrown] = [options.name ?? "shader", flagsOf(options), [] as unknown[]];
    if ([name, ...flags].some((text) => text.includes("\0"))) throw new TypeError("an option has a zero character");
    // An exception must not pass through the module's frames.
    const read = (file: string, parent: string | undefined) => {
      try {
        const content = options.read?.(file, parent);
        return content === undefined || content === null ? undefined : bytesOf(content);
      } catch (error) {
        return void thrown.push(error);
      }
    };
    let answer: Answer;
    try {
      answer = this.#running().run({ operation, input, name, to, flags, read });
    } catch (error) {
      // The engine's stack or memory ran out, or dxshift has a fault. The next call gets a new instance.
      this.#machine = undefined;
      const message = `dxshift was stopped: ${String(error)}`;
      throw new ShaderError(message, error instanceof RangeError ? "limit" : "internal", [{ severity: "error", message, file: name }]);
    }
    const { cause, bytes, messages, diagnostics } = answer;
    if (thrown.length > 0) throw thrown[0];
    if (cause) throw new ShaderError(messages.trimEnd(), cause, diagnostics);
    return new Result(bytes, diagnostics);
  }

  #running(): Machine {
    if (this.#machine) return this.#machine;
    const machine = new Machine();
    return (this.#machine = machine.attach(new WebAssembly.Instance(this.#module, machine.imports)));
  }
}

class Result implements Output {
  constructor(readonly bytes: Uint8Array<ArrayBuffer>, readonly warnings: Diagnostic[]) {}

  get text(): string {
    return new TextDecoder().decode(this.bytes);
  }
}

function flagsOf({ from, profile, entry, defines = {}, flags = [] }: Options): string[] {
  const named = Object.entries({ from, profile, entry }).filter(([, value]) => value !== undefined);
  const macros = Object.entries(defines).map(([name, text]) => `--define=${name}=${text}`);
  return [...named.map(([flag, value]) => `--${flag}=${value}`), ...macros, ...flags];
}

async function download(url: URL): Promise<BufferSource> {
  // Node.js fetches no files. This way of reaching its module leaves bundlers nothing to resolve.
  if (url.protocol === "file:" && globalThis.process) return process.getBuiltinModule("node:fs/promises").readFile(url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.href}: ${response.status} ${response.statusText}`);
  return response.arrayBuffer();
}
