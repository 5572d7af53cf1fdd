/* Checks result codes and the ownership of memory, from several threads. */
#include <pthread.h>
#include "support.h"

static int translate(struct vkd3d_shader_code source, enum vkd3d_shader_source_type from,
        enum vkd3d_shader_target_type to, const void *next, struct vkd3d_shader_code *out)
{
    struct vkd3d_shader_compile_info info
            = {VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO, next, source, from, to, .log_level = VKD3D_SHADER_LOG_ERROR};
    char *messages;
    int result = vkd3d_shader_compile(&info, out, &messages);

    CHECK(result || !messages);
    vkd3d_shader_free_messages(messages);
    return result;
}

static void result_codes(void)
{
    static const char TEXT[] = "float4 main() : SV_Target { return 1; }";
    struct vkd3d_shader_hlsl_source_info hlsl = {VKD3D_SHADER_STRUCTURE_TYPE_HLSL_SOURCE_INFO, .profile = "ps_2_0"};
    struct vkd3d_shader_code text = {TEXT, strlen(TEXT)}, code, spirv;

    CHECK(translate(text, VKD3D_SHADER_SOURCE_HLSL, VKD3D_SHADER_TARGET_DXBC_TPF, &hlsl, &code) == VKD3D_ERROR_INVALID_ARGUMENT);
    CHECK(translate(text, VKD3D_SHADER_SOURCE_HLSL, VKD3D_SHADER_TARGET_DXBC_TPF, NULL, &code) == VKD3D_ERROR_INVALID_ARGUMENT);
    CHECK(translate(text, VKD3D_SHADER_SOURCE_HLSL, VKD3D_SHADER_TARGET_D3D_BYTECODE, &hlsl, &code) == VKD3D_OK);
    code.size = SIZE_MAX;
    CHECK(translate(code, VKD3D_SHADER_SOURCE_D3D_BYTECODE, VKD3D_SHADER_TARGET_SPIRV_BINARY, NULL, &spirv) == VKD3D_OK);
    free((void *)spirv.code);
    vkd3d_shader_free_shader_code(&code);

    hlsl.profile = "ps_9_9";
    CHECK(translate(text, VKD3D_SHADER_SOURCE_HLSL, VKD3D_SHADER_TARGET_DXBC_TPF, &hlsl, &code) == VKD3D_ERROR_NOT_IMPLEMENTED);
    hlsl.profile = "ps_4_0";
    CHECK(translate(text, VKD3D_SHADER_SOURCE_HLSL, VKD3D_SHADER_TARGET_DXBC_TPF, &hlsl, &code) == VKD3D_OK);
    CHECK(translate(code, VKD3D_SHADER_SOURCE_DXBC_TPF, VKD3D_SHADER_TARGET_FX, NULL, &spirv) == VKD3D_ERROR_INVALID_ARGUMENT);
    ((char *)code.code)[5] ^= 1;
    CHECK(translate(code, VKD3D_SHADER_SOURCE_DXBC_TPF, VKD3D_SHADER_TARGET_SPIRV_BINARY, NULL, &spirv) == VKD3D_ERROR_INVALID_ARGUMENT);
    vkd3d_shader_free_shader_code(&code);
    hlsl.entry_point = "missing";
    CHECK(translate(text, VKD3D_SHADER_SOURCE_HLSL, VKD3D_SHADER_TARGET_DXBC_TPF, &hlsl, &code) == VKD3D_ERROR_INVALID_SHADER);
}

static int open_include(const char *name, bool is_local, const char *parent, void *context, struct vkd3d_shader_code *out)
{
    char *text = strdup("float4 tint; Texture2D image; SamplerState smooth;");

    *out = (struct vkd3d_shader_code){text, strlen(text)};
    return VKD3D_OK;
}

static void close_include(const struct vkd3d_shader_code *code, void *context)
{
    free((void *)code->code);
}

/* Results are left uninitialized, as callers leave them. */
static void every_route(void)
{
    static const char TEXT[] = "#include \"a.h\"\nfloat4 main() : SV_Target { return image.Sample(smooth, tint.xy); }";
    struct vkd3d_shader_preprocess_info includes
            = {VKD3D_SHADER_STRUCTURE_TYPE_PREPROCESS_INFO, .pfn_open_include = open_include, close_include};
    struct vkd3d_shader_hlsl_source_info hlsl = {VKD3D_SHADER_STRUCTURE_TYPE_HLSL_SOURCE_INFO, &includes};
    struct vkd3d_shader_code text = {TEXT, sizeof(TEXT)}, code;
    unsigned int count;
    const enum vkd3d_shader_target_type *targets = vkd3d_shader_get_supported_target_types(VKD3D_SHADER_SOURCE_HLSL, &count);

    for (unsigned int i = 0; i < count; ++i)
    {
        struct vkd3d_shader_scan_descriptor_info scan;

        if (targets[i] == VKD3D_SHADER_TARGET_FX)
            continue;
        scan.type = VKD3D_SHADER_STRUCTURE_TYPE_SCAN_DESCRIPTOR_INFO;
        scan.next = &hlsl;
        hlsl.profile = targets[i] == VKD3D_SHADER_TARGET_D3D_BYTECODE ? "ps_3_0" : "ps_5_0";
        CHECK(translate(text, VKD3D_SHADER_SOURCE_HLSL, targets[i], &scan, &code) == VKD3D_OK);
        CHECK(code.size > 0 && scan.descriptor_count == 3);
        vkd3d_shader_free_scan_descriptor_info(&scan);
        vkd3d_shader_free_shader_code(&code);
    }
}

/* Callers leave the target of their last compilation in the structure, and real sources have unknown directives. */
static void leniency(void)
{
    static const char TEXT[] = "#defineKEY(a,b)a##b\nfloat4 main() : SV_Target { return 1; }";
    struct vkd3d_shader_hlsl_source_info hlsl = {VKD3D_SHADER_STRUCTURE_TYPE_HLSL_SOURCE_INFO, .profile = "ps_2_0"};
    struct vkd3d_shader_compile_info info = {VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO, &hlsl, {TEXT, strlen(TEXT)},
            VKD3D_SHADER_SOURCE_HLSL, VKD3D_SHADER_TARGET_DXBC_TPF};
    struct vkd3d_shader_code code;

    CHECK(vkd3d_shader_scan(&info, NULL) == VKD3D_OK);
    CHECK(vkd3d_shader_preprocess(&info, &code, NULL) == VKD3D_OK);
    CHECK(memchr(code.code, 'K', code.size));
    vkd3d_shader_free_shader_code(&code);

    info.target_type = VKD3D_SHADER_TARGET_D3D_BYTECODE;
    CHECK(vkd3d_shader_compile(&info, &code, NULL) == VKD3D_OK);
    info.source = code;
    info.source_type = VKD3D_SHADER_SOURCE_D3D_BYTECODE;
    CHECK(vkd3d_shader_scan(&info, NULL) == VKD3D_OK);
    info.target_type = 99;
    CHECK(vkd3d_shader_scan(&info, NULL) == VKD3D_OK);
    vkd3d_shader_free_shader_code(&code);
}

static void *work(void *unused)
{
    every_route();
    result_codes();
    leniency();
    return unused;
}

int main(void)
{
    pthread_t threads[4];

    for (int i = 0; i < 4; ++i)
        CHECK(!pthread_create(&threads[i], NULL, work, NULL));
    for (int i = 0; i < 4; ++i)
        CHECK(!pthread_join(threads[i], NULL));
    return 0;
}
