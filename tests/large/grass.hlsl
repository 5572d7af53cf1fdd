// -T gs_5_0 -E main
// Blades of grass on each triangle, bent by wind and feet, for each face of a cube map that sees them.
#define SEGMENTS 5
#define BLADES 3
cbuffer Field { float4x4 faces[6]; float4 feet[4]; float3 eye; float time; float2 size, wind; float4 colours[2]; float fade; };
Texture2D growth;
SamplerState smooth;

struct Ground { float3 position : POSITION; float3 normal : NORMAL; float2 uv : TEXCOORD; };
struct Blade { float4 position : SV_Position; float3 normal : NORMAL; float2 uv : TEXCOORD; half4 colour : COLOR; uint face : SV_RenderTargetArrayIndex; };

struct Random {
    uint state;
    float next() {
        state = state * 747796405u + 2891336453u;
        uint word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
        return asfloat(0x3f800000 | (word >> 22 ^ word) >> 9) - 1;
    }
    float between(float low, float high) { return lerp(low, high, next()); }
};
float3x3 around(float3 axis, float angle) {
    float s = sin(angle), c = cos(angle);
    float3 t = (1 - c) * axis, r = s * axis;
    return float3x3(t.x * axis + float3(c, -r.z, r.y), t.y * axis + float3(r.z, c, -r.x), t.z * axis + float3(-r.y, r.x, c));
}
uint outside(float4 p) { uint3 low = p.xyz < float3(-p.ww, 0), high = p.xyz > p.w; return dot(low, uint3(1, 2, 4)) | dot(high, uint3(8, 16, 32)); }
void put(inout TriangleStream<Blade> stream, uint face, float3 p, float3 normal, float2 uv, float4 tint) {
    Blade blade = { mul(faces[face], float4(p, 1)), normal, uv, lerp(colours[0], colours[1], uv.y) * tint, face };
    stream.Append(blade);
}

[instance(6)] [maxvertexcount(BLADES * (2 * SEGMENTS + 1))]
void main(triangle Ground ground[3], uint face : SV_GSInstanceID, uint id : SV_PrimitiveID, inout TriangleStream<Blade> stream) {
    uint unseen = ~0u;
    for (int corner = 0; corner < 6; corner++)
        unseen &= outside(mul(faces[face], float4(ground[corner / 2].position + ground[corner / 2].normal * size.y * (corner & 1), 1)));
    if (unseen) return;
    Random random = { id * 9781 + 1 };
    [unroll] for (int blade = 0; blade < BLADES; blade++) {
        float root = sqrt(random.next()), across = random.next();
        float3 weights = float3(1 - root, root * (1 - across), root * across);
        float3 p = mul(weights, float3x3(ground[0].position, ground[1].position, ground[2].position));
        float3 up = normalize(mul(weights, float3x3(ground[0].normal, ground[1].normal, ground[2].normal)));
        float4 soil = growth.SampleLevel(smooth, mul(weights, float3x2(ground[0].uv, ground[1].uv, ground[2].uv)), 0);
        float tall = size.y * soil.a * random.between(0.6, 1.2) * saturate(2 - distance(p, eye) / fade);
        float3 side = mul(around(up, random.between(0, radians(360))), normalize(cross(up, float3(0.01, 0, 1))));
        float3 push = float3(wind.x, 0, wind.y) * (0.6 + 0.4 * sin(time * 2 + dot(p.xz, wind))) + 1e-4;
        for (int foot = 0; foot < 4; foot++) push += normalize(p - feet[foot].xyz) * saturate(1 - distance(p, feet[foot].xyz) / feet[foot].w);
        float3x3 bend = around(normalize(cross(up, push)), min(length(push), 1.5) / SEGMENTS);
        if (tall < 0.01) continue;
        [unroll] for (int segment = 0; segment < SEGMENTS; segment++) {
            float t = (float)segment / SEGMENTS, width = size.x * (1 - t * t);
            put(stream, face, p - side * width, cross(side, up), float2(0, t), soil);
            put(stream, face, p + side * width, cross(side, up), float2(1, t), soil);
            up = mul(bend, up);
            p += up * tall / SEGMENTS;
        }
        put(stream, face, p, cross(side, up), float2(0.5, 1), soil);
        stream.RestartStrip();
    }
}
