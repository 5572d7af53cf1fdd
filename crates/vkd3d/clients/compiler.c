/* Uses the HLSL compiler through libvkd3d-utils. */
#define COBJMACROS
#define INITGUID
#include <vkd3d_windows.h>
#include <vkd3d_utils.h>
#include <vkd3d_d3d12shader.h>
#include "support.h"

static const char SOURCE[] = "#include \"outer.h\"\n"
        "Texture2D image : register(t3); SamplerState smooth;\n"
        "float4 shade(float2 uv : TEXCOORD2) : SV_Target { return GAIN * tint * image.Sample(smooth, uv); }\n";
static const char OUTER[] = "#include <inner.h>\n", INNER[] = "cbuffer Material : register(b2) { float pad; float4 tint; };";

struct include
{
    ID3DInclude base;
    int open_files;
};

static HRESULT WINAPI open_include(ID3DInclude *include, D3D_INCLUDE_TYPE type, const char *name, const void *parent,
        const void **data, UINT *size)
{
    bool is_outer = !strcmp(name, "outer.h");

    CHECK(is_outer ? type == D3D_INCLUDE_LOCAL && !parent : type == D3D_INCLUDE_SYSTEM && parent == OUTER);
    *data = is_outer ? OUTER : INNER;
    *size = strlen(*data);
    ++((struct include *)include)->open_files;
    return S_OK;
}

static HRESULT WINAPI close_include(ID3DInclude *include, const void *data)
{
    CHECK(data == OUTER || data == INNER);
    --((struct include *)include)->open_files;
    return S_OK;
}

int main(void)
{
    struct include include = {{&(ID3DIncludeVtbl){open_include, close_include}}};
    D3D_SHADER_MACRO macros[] = {{"GAIN", "2"}, {0}};
    D3D12_SIGNATURE_PARAMETER_DESC input;
    D3D12_SHADER_INPUT_BIND_DESC binding;
    D3D12_SHADER_VARIABLE_DESC variable;
    ID3D12ShaderReflection *reflection;
    ID3DBlob *code, *text;

    CHECK(D3DCompile(SOURCE, sizeof(SOURCE), "a.hlsl", macros, &include.base, "shade", "ps_5_0", 0, 0, &code, &text) == S_OK);
    CHECK(!text && !include.open_files);
    const void *bytes = ID3D10Blob_GetBufferPointer(code);
    CHECK(D3DReflect(bytes, ID3D10Blob_GetBufferSize(code), &IID_ID3D12ShaderReflection, (void **)&reflection) == S_OK);
    CHECK(reflection->lpVtbl->GetResourceBindingDesc(reflection, 1, &binding) == S_OK);
    CHECK(!strcmp(binding.Name, "image") && binding.BindPoint == 3);
    CHECK(reflection->lpVtbl->GetInputParameterDesc(reflection, 0, &input) == S_OK);
    CHECK(!strcmp(input.SemanticName, "TEXCOORD") && input.SemanticIndex == 2 && input.Mask == 3);
    ID3D12ShaderReflectionConstantBuffer *buffer = reflection->lpVtbl->GetConstantBufferByIndex(reflection, 0);
    ID3D12ShaderReflectionVariable *tint = buffer->lpVtbl->GetVariableByIndex(buffer, 1);
    CHECK(tint->lpVtbl->GetDesc(tint, &variable) == S_OK && !strcmp(variable.Name, "tint") && variable.StartOffset == 16);
    reflection->lpVtbl->Release(reflection);

    CHECK(D3DDisassemble(bytes, ID3D10Blob_GetBufferSize(code), 0, NULL, &text) == S_OK);
    CHECK(strstr(ID3D10Blob_GetBufferPointer(text), "ps_5_0"));
    ID3D10Blob_Release(text);
    ID3D10Blob_Release(code);

    CHECK(D3DPreprocess(SOURCE, strlen(SOURCE), NULL, macros, &include.base, &text, NULL) == S_OK);
    CHECK(!include.open_files && strstr(ID3D10Blob_GetBufferPointer(text), "Material"));
    ID3D10Blob_Release(text);

    CHECK(D3DCompile(SOURCE, sizeof(SOURCE), "a.hlsl", NULL, &include.base, "shade", "ps_5_0", 0, 0, &code, &text) == E_FAIL);
    CHECK(!include.open_files && strstr(ID3D10Blob_GetBufferPointer(text), "a.hlsl:3:"));
    ID3D10Blob_Release(text);
    return 0;
}
