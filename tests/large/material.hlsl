// -T ps_5_0 -E main
// A clustered forward material: parallax, decals, clear coat, soft shadows and a film curve.
struct Light { float3 position; float range; float3 colour; uint kind; float3 direction; float cone; };
struct Decal { float4x4 toBox; float4 atlas; };
cbuffer View { float4x4 cascades[3]; float4 splits; float3 eye; float exposure; float3 sun; float bump; float3 sunColour; float coat; uint3 grid; float2 slices; };
Texture2D albedoMap, normalMap, maskMap, decalAtlas;
Texture2D<float2> integrated;
Texture2DArray<float> shadows;
TextureCube sky;
StructuredBuffer<Light> lights;
StructuredBuffer<Decal> decals;
ByteAddressBuffer clusters;
SamplerState anisotropic, clamped;
SamplerComparisonState nearer;

struct Pixel { float4 position : SV_Position; float3 world : WORLD; float3 normal : NORMAL; float4 tangent : TANGENT; float2 uv : TEXCOORD; bool front : SV_IsFrontFace; };
struct Material { float3 albedo, normal, smoothNormal; float roughness, metal, occlusion; };
static const float PI = 3.14159265;

float2 parallax(float2 uv, float3 view) {
    float2 dx = ddx(uv), dy = ddy(uv);
    int steps = lerp(24, 8, abs(view.z));
    float2 stride = view.xy / view.z * bump / steps;
    float ray = 1, above = 0, gap = 0;
    [loop] while (steps-- > 0) {
        gap = ray - maskMap.SampleGrad(anisotropic, uv, dx, dy).a;
        if (gap <= 0) break;
        above = gap;
        uv -= stride;
        ray -= 1.0 / 24;
    }
    return uv + stride * gap / (gap - above - 1e-5);
}
float3 fresnel(float3 f0, float cosine) { return f0 + (1 - f0) * pow(1 - saturate(cosine), 5); }
float specular(float roughness, float3 n, float3 v, float3 l) {
    float a2 = pow(roughness, 4), nh = saturate(dot(n, normalize(v + l))), nv = abs(dot(n, v)) + 1e-4, nl = saturate(dot(n, l));
    float d = (nh * a2 - nh) * nh + 1;
    return a2 / (PI * d * d) * 0.5 / (nl * sqrt(nv * nv * (1 - a2) + a2) + nv * sqrt(nl * nl * (1 - a2) + a2));
}
float3 shade(Material m, float3 v, float3 l) {
    float lh = dot(l, normalize(v + l)), film = fresnel(0.04, lh).x * coat;
    float3 f = fresnel(lerp(0.04, m.albedo, m.metal), lh);
    float3 base = (1 - f) * (1 - m.metal) * m.albedo / PI + f * specular(m.roughness, m.normal, v, l);
    return base * (1 - film) * saturate(dot(m.normal, l)) + film * specular(0.1, m.smoothNormal, v, l) * saturate(dot(m.smoothNormal, l));
}
float2 spiral(int i, int count, float turn) { float2 d; sincos(i * 2.399963 + turn, d.y, d.x); return d * sqrt((i + 0.5) / count); }
float sunlight(float3 world, float depth, float2 pixel) {
    uint cascade = dot(depth > splits.xyz, 1);
    if (cascade >= 3) return 1;
    float3 p = mul(cascades[cascade], float4(world, 1)).xyz, size;
    shadows.GetDimensions(size.x, size.y, size.z);
    float turn = 2 * PI * frac(52.9829189 * frac(dot(pixel, float2(0.06711056, 0.00583715)))), light = 0;
    float2 blockers = 0;
    [unroll] for (int i = 0; i < 6; i++) {
        float4 found = shadows.Gather(clamped, float3(p.xy + spiral(i, 6, turn) * 8 / size.xy, cascade));
        blockers += float2(dot(found, found < p.z), dot(1, found < p.z));
    }
    if (blockers.y == 0) return 1;
    float radius = clamp((p.z - blockers.x / blockers.y) * 300, 1, 8);
    [unroll] for (int j = 0; j < 16; j++) light += shadows.SampleCmpLevelZero(nearer, float3(p.xy + spiral(j, 16, turn) * radius / size.xy, cascade), p.z);
    return light / 16;
}

float4 main(Pixel p) : SV_Target {
    float3 n = normalize(p.front ? p.normal : -p.normal), v = normalize(eye - p.world);
    float3x3 basis = { normalize(p.tangent.xyz), cross(n, p.tangent.xyz) * p.tangent.w, n };
    float2 uv = parallax(p.uv, mul(basis, v)), bent = normalMap.Sample(anisotropic, uv).xy * 2 - 1;
    float4 albedo = albedoMap.Sample(anisotropic, uv), mask = maskMap.Sample(anisotropic, uv);
    clip(albedo.a - 0.3);
    Material m = { albedo.rgb, normalize(mul(float3(bent, sqrt(saturate(1 - dot(bent, bent)))), basis)), n, mask.rgb };
    m.roughness = clamp(m.roughness + length(fwidth(m.normal)), 0.04, 1);
    uint3 cell = uint3(uint2(p.position.xy) / 64, log2(p.position.w) * slices.x + slices.y);
    uint3 list = clusters.Load3(((cell.z * grid.y + cell.y) * grid.x + cell.x) * 12);
    for (uint bits = list.z; bits != 0; bits &= bits - 1) {
        Decal decal = decals[firstbitlow(bits)];
        float3 box = mul(decal.toBox, float4(p.world, 1)).xyz;
        if (any(abs(box) > 1)) continue;
        float4 paint = decalAtlas.SampleLevel(clamped, box.xy * decal.atlas.xy + decal.atlas.zw, 0);
        m.albedo = lerp(m.albedo, paint.rgb, paint.a * (1 - abs(box.z)));
    }
    float3 colour = shade(m, v, sun) * sunColour * sunlight(p.world, p.position.w, p.position.xy);
    for (uint i = 0; i < list.y; i++) {
        Light light = lights[clusters.Load(list.x + i * 4)];
        float3 to = light.position - p.world;
        float strength = pow(saturate(1 - length(to) / light.range), 2);
        switch (light.kind) {
        case 1: strength *= smoothstep(light.cone, 1, dot(normalize(to), -light.direction)); break;
        case 2: to += light.direction * clamp(-dot(to, light.direction), -light.cone, light.cone); break;
        }
        colour += shade(m, v, normalize(to)) * light.colour * strength;
    }
    float2 split = integrated.Sample(clamped, float2(saturate(dot(m.normal, v)), m.roughness));
    colour += sky.SampleLevel(clamped, reflect(-v, m.normal), m.roughness * 7).rgb * (lerp(0.04, m.albedo, m.metal) * split.x + split.y) * m.occlusion;
    colour += sky.SampleLevel(clamped, m.normal, 8).rgb * m.albedo * (1 - m.metal) * m.occlusion;
    colour *= exp2(exposure);
    colour = saturate(colour * (2.51 * colour + 0.03) / (colour * (2.43 * colour + 0.59) + 0.14));
    return float4(colour <= 0.0031308 ? colour * 12.92 : 1.055 * pow(colour, 1 / 2.4) - 0.055, albedo.a);
}
