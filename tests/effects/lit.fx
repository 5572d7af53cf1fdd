// fx_2_0
// In the manner of XNA's effects: registers for each stage, and a table that picks the shaders.
#define TEXTURE(name, slot) texture2D name; sampler name##Sampler : register(s##slot) = sampler_state { Texture = (name); }
TEXTURE(Albedo, 0);
TEXTURE(Normals, 1);
textureCUBE Sky <string ResourceName = "sky.dds";>;
samplerCUBE SkySampler = sampler_state { Texture = <Sky>; MinFilter = LINEAR; MagFilter = LINEAR; AddressU = CLAMP; };

float4 Diffuse : register(vs, c0) : register(ps, c1) = 1;
float3 Emissive : register(vs, c1) : register(ps, c2);
float3 Directions[3] : register(vs, c2) : register(ps, c3);
float3 Colours[3] : register(vs, c5) : register(ps, c6);
float3 Eye : register(vs, c8) : register(ps, c9);
float Power : register(vs, c9) : register(ps, c10) = 16;
float3 FogColour : register(ps, c0);
float4 FogPlane : register(vs, c10);
float4x4 World : WORLD : register(vs, c11);
float4x4 Projection : register(vs, c15);
float4x3 Bones[58] : register(vs, c20);
int ShaderIndex = 1;
int VertexChoices[6] = {0, 1, 2, 3, 0, 2};
int PixelChoices[6] = {0, 1, 2, 2, 1, 0};

struct Vertex { float4 position : POSITION; float3 normal : NORMAL; float2 uv : TEXCOORD0; int4 bones : BLENDINDICES; float4 weights : BLENDWEIGHT; };
struct Pixel { float4 colour : COLOR0; float2 uv : TEXCOORD0; float4 place : TEXCOORD1; float3 normal : TEXCOORD2; };

float3 shine(float3 place, float3 normal, int lights) {
    float3 toward = normalize(Eye - place), sum = Emissive;
    [unroll] for (int light = 0; light < lights; light++) {
        float facing = max(dot(-Directions[light], normal), 0);
        float gleam = pow(max(dot(normalize(toward - Directions[light]), normal), 0), Power);
        sum += (facing * Diffuse.rgb + gleam * step(0.001, facing)) * Colours[light];
    }
    return sum;
}

void move(Vertex vertex, uniform int bones, uniform int lights, out float4 position : POSITION, out Pixel pixel) {
    if (bones > 0) {
        float4x3 skin = 0;
        [unroll] for (int bone = 0; bone < bones; bone++) skin += Bones[vertex.bones[bone]] * vertex.weights[bone];
        vertex.position.xyz = mul(vertex.position, skin);
        vertex.normal = mul(vertex.normal, (float3x3)skin);
    }
    position = mul(vertex.position, Projection);
    pixel.place = float4(mul(vertex.position, World).xyz, saturate(dot(vertex.position, FogPlane)));
    pixel.normal = normalize(mul(vertex.normal, (float3x3)World));
    pixel.colour = lights > 0 ? float4(shine(pixel.place.xyz, pixel.normal, lights), Diffuse.a) : Diffuse;
    pixel.uv = vertex.uv;
}

float4 paint(Pixel pixel, uniform int lights, uniform bool reflects) : COLOR {
    float4 colour = tex2D(AlbedoSampler, pixel.uv) * pixel.colour;
    float3 normal = normalize(pixel.normal + tex2D(NormalsSampler, pixel.uv).xyz * 2 - 1);
    if (lights > 0) colour.rgb *= shine(pixel.place.xyz, normal, lights);
    if (reflects) colour.rgb += texCUBE(SkySampler, reflect(pixel.place.xyz - Eye, normal)).rgb * colour.a;
    colour.rgb = lerp(colour.rgb, FogColour * colour.a, pixel.place.w);
    return colour;
}

VertexShader Movers[4] = {compile vs_2_0 move(0, 0), compile vs_2_0 move(1, 3), compile vs_2_0 move(2, 1), compile vs_3_0 move(4, 3)};
PixelShader Painters[3] = {compile ps_2_0 paint(0, false), compile ps_2_0 paint(1, true), compile ps_3_0 paint(3, true)};

technique Lit <string Script = "Pass=Only;";> {
    pass Only {
        AlphaBlendEnable = TRUE;
        SrcBlend = ONE;
        DestBlend = INVSRCALPHA;
        VertexShader = (Movers[VertexChoices[ShaderIndex]]);
        PixelShader = (Painters[PixelChoices[ShaderIndex]]);
    }
}
