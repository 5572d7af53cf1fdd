/* Compiles HLSL to DXBC, and shows that as a listing, as reflection and as WGSL.
 *
 *     cc translate.c $(pkg-config --cflags --libs dxshift) -o translate
 */
#include <dxshift.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SOURCE[] = "#include \"material.h\"\n"
                             "float4 main(float2 uv : TEXCOORD) : SV_Target {\n"
                             "    return GAIN * albedo.Sample(filter, uv);\n"
                             "}\n";
static const char MATERIAL[] = "Texture2D albedo; SamplerState filter;";

static void read_file(void *context, const char *name, const char *parent, DxshiftFile *file)
{
    (void)context, (void)parent;
    if (strcmp(name, "material.h") == 0)
        dxshift_file_set(file, NULL, MATERIAL, strlen(MATERIAL));
}

static DxshiftResult *checked(DxshiftResult *result)
{
    fputs(result->messages, stderr);
    if (result->status != DXSHIFT_STATUS_OK)
        exit(EXIT_FAILURE);
    return result;
}

static void print(DxshiftResult *result)
{
    puts(checked(result)->data);
    dxshift_result_free(result);
}

int main(void)
{
    const char *compiling[] = {"-T", "ps_5_0", "-DGAIN=2"};
    DxshiftOptions *options = dxshift_options_new(compiling, 3, read_file, NULL);
    DxshiftResult *dxbc = checked(dxshift_translate(SOURCE, strlen(SOURCE), "tint.hlsl", "dxbc", options));
    dxshift_options_free(options);

    const char *binding[] = {"--bind=t0=1:4"};
    options = dxshift_options_new(binding, 1, NULL, NULL);
    print(dxshift_disassemble(dxbc->data, dxbc->size, NULL, NULL));
    print(dxshift_reflect(dxbc->data, dxbc->size, NULL, "wgsl", options));
    print(dxshift_translate(dxbc->data, dxbc->size, NULL, "wgsl", options));
    dxshift_options_free(options);
    dxshift_result_free(dxbc);

    /* Without its macro, the source has an error. */
    options = dxshift_options_new(compiling, 2, read_file, NULL);
    DxshiftResult *failure = dxshift_translate(SOURCE, strlen(SOURCE), "tint.hlsl", "dxbc", options);
    for (size_t index = 0; index < failure->diagnostic_count; index++) {
        const DxshiftDiagnostic *it = &failure->diagnostics[index];
        printf("%s, line %u, column %u: %s\n", it->file, it->line, it->column, it->message);
    }
    dxshift_result_free(failure);
    dxshift_options_free(options);
    return EXIT_SUCCESS;
}
