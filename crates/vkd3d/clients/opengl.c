/* Draws one pixel on OpenGL as Wine's Direct3D 9 would: with scans, varying maps and parameters. The argument is
 * "spirv" or "glsl". The expected colours follow from vkd3d's header. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <math.h>
#include "support.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define PARAMETER(name, source, type, ...) {VKD3D_SHADER_PARAMETER_NAME_##name, VKD3D_SHADER_PARAMETER_TYPE_##source, \
        VKD3D_SHADER_PARAMETER_DATA_TYPE_##type, {__VA_ARGS__}}
#define UINT(name, value) PARAMETER(name, IMMEDIATE_CONSTANT, UINT32, .immediate_constant.u.u32 = value)
#define FLOAT(name, value) PARAMETER(name, IMMEDIATE_CONSTANT, FLOAT32, .immediate_constant.u.f32 = value)
#define VECTOR(name, ...) PARAMETER(name, IMMEDIATE_CONSTANT, FLOAT32_VEC4, .immediate_constant.u.f32_vec4 = {__VA_ARGS__})
#define BUFFERED(name, offset) PARAMETER(name, BUFFER, FLOAT32, .buffer = {0, 5, offset})
#define PLAIN "float4 vs(float4 p : POSITION) : SV_Position { return p; }\n"
#define CLEAR {9, 9, 9, 9}

static const struct test
{
    const char *model, *source;
    float expected[4];
    struct vkd3d_shader_parameter1 parameters[5];
    unsigned int swizzle;
    bool needs_spirv;
}
TESTS[] = {
    /* The stages number their registers differently, and one input has no output. */
    {"3_0", "void vs(inout float4 p : POSITION, out float2 a : TEXCOORD3, out float b : NORMAL, out float c : TANGENT)"
            "{ a = float2(1, 2); b = 3; c = 4; }\n"
            "float4 ps(float b : NORMAL, float z : TEXCOORD7, float2 a : TEXCOORD3) : COLOR { return float4(a, b, z); }",
            {1, 2, 3, 0}},
    {"2_0", PLAIN "float4 ps(float4 c : COLOR) : COLOR { return c; }", {1, 1, 1, 1}},
    /* The depth is 0.5, and the buffer has 2 and 0.25: the factor is (2 - 0.5) * 0.25. */
    {"2_0", PLAIN "float4 ps() : COLOR { return 8; }", {3, 8, 13, 3},
            {UINT(FOG_SOURCE, VKD3D_SHADER_FOG_SOURCE_Z), UINT(FOG_FRAGMENT_MODE, VKD3D_SHADER_FOG_FRAGMENT_LINEAR),
            VECTOR(FOG_COLOUR, 0, 8, 16, 0), BUFFERED(FOG_END, 0), BUFFERED(FOG_SCALE, 4)}},
    {"2_0", "void vs(inout float4 p : POSITION, out float4 s : COLOR1) { s = float4(0, 0, 0, 0.5); }\n"
            "float4 ps() : COLOR { return 16; }", {1, 1, 1, 1},
            {UINT(FOG_SOURCE, VKD3D_SHADER_FOG_SOURCE_FOG_OR_SPECULAR_W),
            UINT(FOG_FRAGMENT_MODE, VKD3D_SHADER_FOG_FRAGMENT_EXP2), FLOAT(FOG_SCALE, 4)}},
    {"3_0", "void vs(inout float4 p : POSITION, out float f : FOG) { f = 3; }\n"
            "float4 ps() : COLOR { return 16; }", {2, 2, 2, 2}, {UINT(FOG_FRAGMENT_MODE, VKD3D_SHADER_FOG_FRAGMENT_EXP)}},
    {"2_0", PLAIN "float4 ps() : COLOR { return 0.2; }", CLEAR,
            {UINT(ALPHA_TEST_FUNC, VKD3D_SHADER_COMPARISON_FUNC_GREATER), BUFFERED(ALPHA_TEST_REF, 4)}},
    {"2_0", PLAIN "float4 ps() : COLOR { return 0.5; }", {0.5, 0.5, 0.5, 0.5},
            {UINT(ALPHA_TEST_FUNC, VKD3D_SHADER_COMPARISON_FUNC_GREATER), BUFFERED(ALPHA_TEST_REF, 4)}},
    {"2_0", PLAIN "float4 ps() : COLOR { return 1; }", CLEAR, {UINT(CLIP_PLANE_MASK, 4), VECTOR(CLIP_PLANE_2, 0, 0, -1, 0)}},
    {"3_0", PLAIN "sampler s : register(s1); float4 c : register(c0); float4 ps() : COLOR { return c * tex2D(s, c.xy); }",
            {2, 0.5, 9, 16}},
    {"4_0", PLAIN "float4 ps() : SV_Target { return float4(1, 2, 3, 4); }", {4, 1, 1, 2}, {0},
            VKD3D_SHADER_SWIZZLE(W, X, X, Y), true},
    {"5_0", PLAIN "RWStructuredBuffer<uint> u : register(u1); float4 ps() : SV_Target { return u.DecrementCounter(); }",
            {41, 41, 41, 41}, {0}, 0, true},
};

static enum vkd3d_shader_target_type target;

static GLuint stage(const struct test *test, GLenum kind, struct vkd3d_shader_signature *inputs)
{
    static const struct vkd3d_shader_resource_binding BINDINGS[] = {
        {VKD3D_SHADER_DESCRIPTOR_TYPE_CBV, 0, 0, VKD3D_SHADER_VISIBILITY_ALL, VKD3D_SHADER_BINDING_FLAG_BUFFER, {0, 5, 1}},
        {VKD3D_SHADER_DESCRIPTOR_TYPE_UAV, 0, 1, VKD3D_SHADER_VISIBILITY_ALL, VKD3D_SHADER_BINDING_FLAG_BUFFER, {0, 0, 1}}};
    static const struct vkd3d_shader_combined_resource_sampler PAIR
            = {0, 1, 0, 1, VKD3D_SHADER_VISIBILITY_PIXEL, VKD3D_SHADER_BINDING_FLAG_IMAGE, {0, 3, 1}};
    static const struct vkd3d_shader_uav_counter_binding COUNTER = {0, 1, VKD3D_SHADER_VISIBILITY_ALL, {0, 2, 1}, 4};
    const char *name = kind == GL_VERTEX_SHADER ? "vs" : "ps";
    struct vkd3d_shader_varying_map varyings[12];
    struct vkd3d_shader_code code;
    char profile[8], *messages;

    snprintf(profile, sizeof(profile), "%s_%s", name, test->model);
    struct vkd3d_shader_hlsl_source_info hlsl = {VKD3D_SHADER_STRUCTURE_TYPE_HLSL_SOURCE_INFO, NULL, name, .profile = profile};
    struct vkd3d_shader_parameter_info parameters = {VKD3D_SHADER_STRUCTURE_TYPE_PARAMETER_INFO, &hlsl, test->parameters};
    while (parameters.parameter_count < COUNT(test->parameters) && test->parameters[parameters.parameter_count].name)
        ++parameters.parameter_count;
    struct vkd3d_shader_interface_info interface = {VKD3D_SHADER_STRUCTURE_TYPE_INTERFACE_INFO, &parameters, BINDINGS,
            COUNT(BINDINGS), NULL, 0, &PAIR, 1, &COUNTER, 1};
    struct vkd3d_shader_spirv_target_info spirv = {VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_TARGET_INFO, &interface, name,
            VKD3D_SHADER_SPIRV_ENVIRONMENT_OPENGL_4_5, .output_swizzles = &test->swizzle, .output_swizzle_count = !!test->swizzle};
    struct vkd3d_shader_scan_signature_info scan = {VKD3D_SHADER_STRUCTURE_TYPE_SCAN_SIGNATURE_INFO, &spirv};
    struct vkd3d_shader_varying_map_info map = {VKD3D_SHADER_STRUCTURE_TYPE_VARYING_MAP_INFO, &spirv, varyings};
    struct vkd3d_shader_compile_info info = {VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO, &hlsl,
            {test->source, strlen(test->source)}, VKD3D_SHADER_SOURCE_HLSL, .log_level = VKD3D_SHADER_LOG_ERROR};

    /* Wine, too, has only bytecode. */
    info.target_type = *test->model < '4' ? VKD3D_SHADER_TARGET_D3D_BYTECODE : VKD3D_SHADER_TARGET_DXBC_TPF;
    CHECK(!vkd3d_shader_compile(&info, &code, NULL));
    info.source = code;
    info.source_type = *test->model < '4' ? VKD3D_SHADER_SOURCE_D3D_BYTECODE : VKD3D_SHADER_SOURCE_DXBC_TPF;
    info.target_type = target;
    info.next = &scan;
    CHECK(!vkd3d_shader_scan(&info, NULL));
    if (kind == GL_VERTEX_SHADER)
        vkd3d_shader_build_varying_map(&scan.output, inputs, &map.varying_count, varyings);
    else
        *inputs = scan.input, scan.input = (struct vkd3d_shader_signature){0};
    vkd3d_shader_free_scan_signature_info(&scan);
    info.next = kind == GL_VERTEX_SHADER ? (void *)&map : &spirv;
    if (vkd3d_shader_compile(&info, &code, &messages))
        fputs(messages, stderr), exit(1);

    GLuint shader = glCreateShader(kind);
    if (target == VKD3D_SHADER_TARGET_GLSL)
    {
        glShaderSource(shader, 1, (const char **)&code.code, NULL);
        glCompileShader(shader);
    }
    else
    {
        glShaderBinary(1, &shader, GL_SHADER_BINARY_FORMAT_SPIR_V, code.code, code.size);
        ((PFNGLSPECIALIZESHADERPROC)eglGetProcAddress("glSpecializeShader"))(shader, name, 0, NULL, NULL);
    }
    vkd3d_shader_free_shader_code(&code);
    vkd3d_shader_free_shader_code(&info.source);
    return shader;
}

static GLuint buffer(const void *data, size_t size)
{
    GLuint name;

    glCreateBuffers(1, &name);
    glNamedBufferData(name, size, data, GL_STATIC_DRAW);
    return name;
}

static GLuint texel(void)
{
    GLuint name;

    glCreateTextures(GL_TEXTURE_2D, 1, &name);
    glTextureStorage2D(name, 1, GL_RGBA32F, 1, 1);
    glTextureSubImage2D(name, 0, 0, 0, 1, 1, GL_RGBA, GL_FLOAT, (float[]){1, 2, 3, 4});
    return name;
}

int main(int argc, char **argv)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    GLuint frame, vertices;
    int failures = 0;

    CHECK(argc == 2 && eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    CHECK(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, eglCreateContext(display, NULL, NULL, version)));
    target = strcmp(argv[1], "glsl") ? VKD3D_SHADER_TARGET_SPIRV_BINARY : VKD3D_SHADER_TARGET_GLSL;
    glCreateFramebuffers(1, &frame);
    glNamedFramebufferTexture(frame, GL_COLOR_ATTACHMENT0, texel(), 0);
    glBindFramebuffer(GL_FRAMEBUFFER, frame);
    glViewport(0, 0, 1, 1);
    glClipControl(GL_UPPER_LEFT, GL_ZERO_TO_ONE);
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    glBindBuffer(GL_ARRAY_BUFFER, buffer((float[]){-1, -1, 0.5, 3, -1, 0.5, -1, 3, 0.5}, 36));
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glBindBufferBase(GL_UNIFORM_BUFFER, 5, buffer((float[]){2, 0.25, 3, 4}, 16));
    glBindBufferBase(GL_ATOMIC_COUNTER_BUFFER, 2, buffer((uint32_t[]){0, 42}, 8));
    glBindTextureUnit(3, texel());

    for (const struct test *test = TESTS; test < TESTS + COUNT(TESTS); ++test)
    {
        struct vkd3d_shader_signature inputs;
        float pixel[4], error = 0;

        if (test->needs_spirv && target == VKD3D_SHADER_TARGET_GLSL)
            continue;
        GLuint program = glCreateProgram();
        glAttachShader(program, stage(test, GL_FRAGMENT_SHADER, &inputs));
        glAttachShader(program, stage(test, GL_VERTEX_SHADER, &inputs));
        vkd3d_shader_free_shader_signature(&inputs);
        glLinkProgram(program);
        glUseProgram(program);
        (test->parameters[0].name == VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_MASK ? glEnable : glDisable)(GL_CLIP_DISTANCE0);
        glClearBufferfv(GL_COLOR, 0, (float[])CLEAR);
        glDrawArrays(GL_TRIANGLES, 0, 3);
        glReadPixels(0, 0, 1, 1, GL_RGBA, GL_FLOAT, pixel);
        for (int lane = 0; lane < 4; ++lane)
            error += fabsf(pixel[lane] - test->expected[lane]);
        if (glGetError() || !(error < 0.001f))
            failures += 0 < fprintf(stderr, "test %td gives %g %g %g %g\n", test - TESTS, pixel[0], pixel[1], pixel[2], pixel[3]);
    }
    return failures > 0;
}
