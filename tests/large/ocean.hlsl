// -T ds_5_0 -E main
// Bicubic patches of sea, with trochoid waves, ripples from boats and foam from noise.
#define WAVES 12
struct Wave { float2 direction; float steepness, wavelength; };
cbuffer Sea { row_major float4x4 viewProjection; Wave waves[WAVES]; float4 boats[16]; float3 eye; float time; int boatCount; float depthScale; };
Texture2D<float> seabed;
Texture2DArray<float3> spectra;
SamplerState linearWrap;

struct Point { float3 position : POSITION; };
struct Patch { float edges[4] : SV_TessFactor; float inside[2] : SV_InsideTessFactor; float4 area : AREA; };
struct Surface { float4 position : SV_Position; float3 world : WORLD; float foam : FOAM; float3 normal : NORMAL; float2 uv : TEXCOORD; };
static const float PI = 3.14159265, GRAVITY = 9.81;

float4 basis(float t) { float s = 1 - t; return float4(s * s * s, 3 * t * s * s, 3 * t * t * s, t * t * t); }
float4 slope(float t) { float s = 1 - t; return float4(-3 * s * s, 3 * s * s - 6 * t * s, 6 * t * s - 3 * t * t, 3 * t * t); }
float3 evaluate(const OutputPatch<Point, 16> points, float4 u, float4 v) {
    float3 sum = 0;
    [unroll] for (int y = 0; y < 4; y++) [unroll] for (int x = 0; x < 4; x++) sum += points[y * 4 + x].position * u[x] * v[y];
    return sum;
}
uint hash(uint2 p) { uint h = p.x * 0x27d4eb2du ^ p.y * 0x165667b1u; h ^= h >> 15; h *= 0x2c1b3c6du; return h ^ h >> 12; }
float noise(float2 p) {
    int2 cell = floor(p);
    float2 f = smoothstep(0, 1, p - cell);
    float4 at = uint4(hash(cell), hash(cell + int2(1, 0)), hash(cell + int2(0, 1)), hash(cell + 1)) >> 8;
    return lerp(lerp(at.x, at.y, f.x), lerp(at.z, at.w, f.x), f.y) / 16777216.0;
}
float3 trochoid(Wave wave, float3 p, float depth, inout float3 tangent, inout float3 binormal) {
    float k = 2 * PI / wave.wavelength, shallow = tanh(k * depth), s, c;
    float2 d = normalize(wave.direction);
    sincos(k * (dot(d, p.xz) - sqrt(GRAVITY / k * shallow) * time), s, c);
    float q = wave.steepness * shallow;
    tangent += q * float3(-d.x * d.x * s, d.x * c, -d.x * d.y * s);
    binormal += q * float3(-d.x * d.y * s, d.y * c, -d.y * d.y * s);
    return q / k * float3(d.x * c, s, d.y * c);
}

[domain("quad")]
Surface main(Patch patch, float2 at : SV_DomainLocation, const OutputPatch<Point, 16> points) {
    float3 rest = evaluate(points, basis(at.x), basis(at.y)), p = rest;
    float3 tangent = normalize(evaluate(points, slope(at.x), basis(at.y)));
    float3 binormal = normalize(evaluate(points, basis(at.x), slope(at.y)));
    Surface o;
    o.uv = patch.area.xy + at * patch.area.zw;
    float depth = max(seabed.SampleLevel(linearWrap, o.uv, 0) * depthScale, 0.05), far = distance(eye, rest);
    [unroll] for (int w = 0; w < WAVES; w++) p += trochoid(waves[w], rest, depth, tangent, binormal);
    for (int layer = 0; layer < 3; layer++)
        p += spectra.SampleLevel(linearWrap, float3(rest.xz * ldexp(0.004, layer * 2), layer), log2(far * 0.02 + 1)) * saturate(2 - far / (400 >> layer));
    o.foam = saturate(1 - (tangent.x * binormal.z - tangent.z * binormal.x));
    [loop] for (int b = 0; b < boatCount; b++) {
        float away = distance(boats[b].xy, rest.xz);
        if (away > boats[b].z) continue;
        float ripple = sin(away * 3 - time * 5) * exp(-away / boats[b].z * 4) * boats[b].w;
        p.y += ripple;
        o.foam += abs(ripple);
    }
    float grain = 0, weight = 0.5;
    for (float2 q = rest.xz + time; weight > 0.03; weight /= 2, q = mul(float2x2(1.6, 1.2, -1.2, 1.6), q)) grain += weight * noise(q);
    o.foam = saturate(o.foam + 1 - depth) * grain;
    o.world = p;
    o.normal = normalize(cross(binormal, tangent));
    o.position = mul(float4(p, 1), viewProjection);
    return o;
}
