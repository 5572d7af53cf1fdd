/* The C API of dxshift. Every function may be called from several threads at once. */

#ifndef DXSHIFT_H
#define DXSHIFT_H

/* cbindgen writes this file: see cbindgen.toml. */

#include <stddef.h>
#include <stdint.h>

/**
 * How a call ended.
 */
typedef enum DxshiftStatus {
  /**
   * There is output.
   */
  DXSHIFT_STATUS_OK,
  /**
   * The input is in no format that dxshift reads.
   */
  DXSHIFT_STATUS_UNKNOWN_FORMAT,
  /**
   * The input ends before its own sizes say it does.
   */
  DXSHIFT_STATUS_TRUNCATED,
  /**
   * The container's checksum does not match its content.
   */
  DXSHIFT_STATUS_CHECKSUM,
  /**
   * The input breaks a rule of its format.
   */
  DXSHIFT_STATUS_INVALID,
  /**
   * The input is valid, but the target cannot express it.
   */
  DXSHIFT_STATUS_UNSUPPORTED,
  /**
   * The input passes a limit on size or nesting.
   */
  DXSHIFT_STATUS_LIMIT,
  /**
   * The flags or arguments are wrong, or do not fit the shader.
   */
  DXSHIFT_STATUS_OPTIONS,
  /**
   * dxshift has a fault. Later calls are not affected.
   */
  DXSHIFT_STATUS_INTERNAL,
} DxshiftStatus;

/**
 * How much a diagnostic matters.
 */
typedef enum DxshiftSeverity {
  /**
   * There is no output.
   */
  DXSHIFT_SEVERITY_ERROR,
  /**
   * There is output, but perhaps not what was meant.
   */
  DXSHIFT_SEVERITY_WARNING,
  /**
   * It explains the error or warning before it.
   */
  DXSHIFT_SEVERITY_NOTE,
} DxshiftSeverity;

/**
 * Where a `DxshiftRead` puts its answer.
 */
typedef struct DxshiftFile DxshiftFile;

/**
 * Parsed flags. They never change, so any number of threads can use them at once.
 */
typedef struct DxshiftOptions DxshiftOptions;

/**
 * One message with its place.
 */
typedef struct DxshiftDiagnostic {
  /**
   * How much it matters.
   */
  enum DxshiftSeverity severity;
  /**
   * FXC's number for it, or 0.
   */
  uint32_t code;
  /**
   * What is wrong.
   */
  const char *message;
  /**
   * The name of the input, or of an included file.
   */
  const char *file;
  /**
   * The line, from 1 on; 0 if it has none.
   */
  uint32_t line;
  /**
   * The character within the line, from 1 on; 0 if it has none.
   */
  uint32_t column;
  /**
   * The byte of the input, for an error that has no line; otherwise -1.
   */
  int32_t offset;
} DxshiftDiagnostic;

/**
 * The output or the errors of a call. All that it points to lasts until `dxshift_result_free`, and
 * all text is UTF-8.
 */
typedef struct DxshiftResult {
  /**
   * How the call ended.
   */
  enum DxshiftStatus status;
  /**
   * The output, aligned for `uint32_t` and followed by a zero, so that text is a C string. After
   * a failure it is empty.
   */
  const void *data;
  /**
   * The bytes of the output, without that zero.
   */
  size_t size;
  /**
   * All diagnostics in FXC's form, each on a line; empty if there are none.
   */
  const char *messages;
  /**
   * The errors and warnings. A failure has at least one error.
   */
  const struct DxshiftDiagnostic *diagnostics;
  /**
   * Their number.
   */
  size_t diagnostic_count;
} DxshiftResult;

/**
 * Supplies the file `name` by calling `dxshift_file_set`; if it does not, the file is missing.
 *
 * `parent` is the file with the `#include`, or null for a file that a flag names. The callback
 * runs on the thread that called dxshift, and must return.
 */
typedef void (*DxshiftRead)(void *context, const char *name, const char *parent, struct DxshiftFile *file);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The library's version, as in "0.1.0".
 */
const char *dxshift_version(void);

/**
 * Translates or compiles a shader to the format `to`: "spirv", "dxil", "dxbc", "d3dbc", "glsl",
 * "hlsl", "wgsl", "msl", "fxo" or "ir".
 *
 * Bytecode and assembly are told by their content, and a source by `--from` or the extension of
 * `name`, which also names it in messages. `name` and `options` may be null. The result is never
 * null.
 *
 * # Safety
 * `input` points to `size` bytes, strings end with a zero, and `options` has not been freed.
 */
struct DxshiftResult *dxshift_translate(const void *input,
                                        size_t size,
                                        const char *name,
                                        const char *to,
                                        const struct DxshiftOptions *options);

/**
 * Gives the JSON of `dxshift inspect --json`: the stage, signatures, resources and layouts, and
 * where each lands in the format `to`.
 *
 * # Safety
 * As for `dxshift_translate`.
 */
struct DxshiftResult *dxshift_reflect(const void *input,
                                      size_t size,
                                      const char *name,
                                      const char *to,
                                      const struct DxshiftOptions *options);

/**
 * Lists bytecode as Microsoft's compilers do. HLSL is first compiled for its profile.
 *
 * # Safety
 * As for `dxshift_translate`.
 */
struct DxshiftResult *dxshift_disassemble(const void *input,
                                          size_t size,
                                          const char *name,
                                          const struct DxshiftOptions *options);

/**
 * Assembles a listing of Direct3D 9 bytecode or DXBC, instruction for instruction.
 *
 * # Safety
 * As for `dxshift_translate`.
 */
struct DxshiftResult *dxshift_assemble(const void *input, size_t size, const char *name);

/**
 * Parses `count` flags of `dxshift convert`, as in {"-T", "ps_5_0", "-DFOG=1", "--bind=t0=1:4"}.
 *
 * All files come from `read`. If it is null they come from the file system, but `#include` works
 * only after `-I`. The options are never null: if the flags are wrong, each call that uses them
 * fails with the reason.
 *
 * # Safety
 * `flags` points to `count` strings that end with a zero. `read` and `context` work until the
 * options are freed, on each thread that uses them.
 */
struct DxshiftOptions *dxshift_options_new(const char *const *flags, size_t count, DxshiftRead read, void *context);

/**
 * Frees options. Null is allowed.
 *
 * # Safety
 * They come from `dxshift_options_new`, and no call uses them any more.
 */
void dxshift_options_free(struct DxshiftOptions *options);

/**
 * Copies the content of a file. `path` names it in messages, for `#pragma once` and as a `parent`;
 * null stands for the name that was asked for.
 *
 * # Safety
 * `file` is the argument of a running `DxshiftRead`, and `data` points to `size` bytes.
 */
void dxshift_file_set(struct DxshiftFile *file, const char *path, const void *data, size_t size);

/**
 * Frees a result. Null is allowed.
 *
 * # Safety
 * It comes from this library, and is not used again.
 */
void dxshift_result_free(struct DxshiftResult *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* DXSHIFT_H */
