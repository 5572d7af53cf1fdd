export interface Example {
  name: string;
  profile: string;
  text: string;
}

export const EXAMPLES: Record<string, Example> = {
  "HLSL pixel shader": {
    name: "lit.hlsl",
    profile: "ps_5_0",
    text: `Texture2D albedo : register(t0);
SamplerState linearWrap : register(s0);

cbuffer Light : register(b0)
{
    float3 direction;
    float ambient;
    float3 colour;
};

float4 main(float3 normal : NORMAL,
            float2 uv : TEXCOORD) : SV_Target
{
    float4 surface = albedo.Sample(linearWrap, uv);
    clip(surface.a - 0.5);

    // Lambert's law.
    float facing = dot(normalize(normal), -direction);
    float3 light = ambient + colour * saturate(facing);
    return float4(surface.rgb * light, 1);
}
`,
  },
  "HLSL for Direct3D 9": {
    name: "wave.hlsl",
    profile: "vs_3_0",
    text: `float4x4 worldViewProjection;
float time;

float4 main(float4 position : POSITION,
            inout float2 uv : TEXCOORD) : POSITION
{
    position.y += 0.1 * sin(time + position.x);
    return mul(position, worldViewProjection);
}
`,
  },
  "WGSL compute shader": {
    name: "scale.wgsl",
    profile: "",
    text: `@group(0) @binding(0) var<uniform> gain: f32;
@group(0) @binding(1) var<storage, read_write> data: array<f32>;

@compute @workgroup_size(64)
fn scale(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&data) {
        data[id.x] *= gain;
    }
}
`,
  },
  "Direct3D 9 assembly": {
    name: "blend.asm",
    profile: "",
    text: `ps_1_1
tex t0
tex t1
lrp r0, v0.a, t0, t1
mul r0.rgb, r0, v0
`,
  },
};
