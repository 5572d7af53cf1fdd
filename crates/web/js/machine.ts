// One instance of the WebAssembly module, whose exports are those of dxshift.h and of src/lib.rs.

import type { Cause, Diagnostic, Input, Read } from "./types.js";

export type Operation = "dxshift_translate" | "dxshift_reflect" | "dxshift_assemble" | "web_disassemble" | "web_describe";
type Helper = "dxshift_file_set" | "dxshift_options_free" | "dxshift_result_free" | "web_allocate" | "web_free" | "web_options_new";
type Exports = Record<Operation | Helper, (...words: number[]) => number> & { memory: WebAssembly.Memory };

export interface Request {
  operation: Operation;
  input: Input;
  name: string;
  to: string | undefined;
  flags: string[];
  read: Read | undefined;
}

export interface Answer {
  cause: Cause | undefined;
  bytes: Uint8Array<ArrayBuffer>;
  messages: string;
  diagnostics: Diagnostic[];
}

const CAUSES = [undefined, "unknown-format", "truncated", "checksum", "invalid", "unsupported", "limit", "options", "internal"] as const;
const SEVERITIES = ["error", "warning", "note"] as const;
const DIAGNOSTIC_BYTES = 28;
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

export function bytesOf(input: Input): Uint8Array {
  if (typeof input === "string") return encoder.encode(input);
  return ArrayBuffer.isView(input) ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength) : new Uint8Array(input);
}

export class Machine {
  #exports!: Exports;
  #read: Read | undefined;
  #filesRead = 0;
  /** Parsing flags costs more than translating a small shader, so the last ones are kept. */
  #options: { key: string | undefined; address: number } = { key: undefined, address: 0 };

  readonly imports = {
    host: { supply: (_context: number, name: number, parent: number, file: number) => this.#supply(name, parent, file) },
  };

  attach(instance: WebAssembly.Instance): this {
    this.#exports = instance.exports as Exports;
    return this;
  }

  /** If it throws, the instance is in no state to be used again. */
  run({ operation, input, name, to, flags, read }: Request): Answer {
    const [bytes, outer] = [bytesOf(input), this.#read];
    this.#read = read;
    const answer = this.#lend([bytes, name, to ?? ""], ([data = 0, nameAt = 0, toAt = 0]) => {
      const rest = to === undefined ? [this.#parsed(flags)] : [toAt, this.#parsed(flags)];
      return this.#take(this.#exports[operation](data, bytes.length, nameAt, ...rest) >>> 0);
    });
    this.#read = outer;
    return answer;
  }

  #parsed(flags: string[]): number {
    const [key, filesBefore] = [JSON.stringify(flags), this.#filesRead];
    if (key !== this.#options.key) {
      const parse = ([list = 0]: number[]) => this.#exports.web_options_new(list, flags.length);
      const address = this.#lend(flags, (strings) => this.#lend([new Uint32Array(strings).buffer], parse));
      this.#exports.dxshift_options_free(this.#options.address);
      // A file that a flag names may be different next time.
      this.#options = { key: filesBefore === this.#filesRead ? key : undefined, address };
    }
    return this.#options.address;
  }

  #supply(name: number, parent: number, file: number): void {
    this.#filesRead++;
    const content = this.#read?.(this.#string(name), parent ? this.#string(parent) : undefined);
    if (content === undefined || content === null) return;
    const bytes = bytesOf(content);
    this.#lend([bytes], ([data = 0]) => this.#exports.dxshift_file_set(file, 0, data, bytes.length));
  }

  /** Copies inputs into the module, each with a zero after it, for as long as `use` runs. */
  #lend<T>(inputs: Input[], use: (addresses: number[]) => T): T {
    const copies = inputs.map(bytesOf).map((bytes) => {
      const address = this.#exports.web_allocate(bytes.length) >>> 0;
      if (address === 0) throw new RangeError("the input does not fit in memory");
      const memory = new Uint8Array(this.#exports.memory.buffer);
      memory.set(bytes, address);
      memory[address + bytes.length] = 0;
      return { address, size: bytes.length };
    });
    const result = use(copies.map((copy) => copy.address));
    for (const { address, size } of copies) this.#exports.web_free(address, size);
    return result;
  }

  #string(address: number): string {
    const rest = new Uint8Array(this.#exports.memory.buffer, address >>> 0);
    return rest[0] === 0 ? "" : decoder.decode(rest.subarray(0, rest.indexOf(0)));
  }

  /** Copies a `DxshiftResult` out, and frees it. */
  #take(result: number): Answer {
    const memory = this.#exports.memory.buffer;
    const [status = 0, data = 0, size = 0, messages = 0, first = 0, count = 0] = new Uint32Array(memory, result, 6);
    const diagnostics = Array.from({ length: count }, (_, index): Diagnostic => {
      const [severity = 0, code, message = 0, file = 0, line, column, offset = -1] = new Int32Array(memory, first + index * DIAGNOSTIC_BYTES, 7);
      return {
        severity: SEVERITIES[severity] ?? "error",
        message: this.#string(message),
        file: this.#string(file),
        ...(code ? { code } : {}),
        ...(line ? { line, column } : {}),
        ...(offset >= 0 ? { offset } : {}),
      };
    });
    const answer = { cause: CAUSES[status], bytes: new Uint8Array(memory, data, size).slice(), messages: this.#string(messages), diagnostics };
    this.#exports.dxshift_result_free(result);
    return answer;
  }
}
