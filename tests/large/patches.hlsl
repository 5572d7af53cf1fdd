// -T hs_5_0 -E main
// Curved triangles, tessellated by their size on screen, their outline and the roughness of their ground.
cbuffer Frame { float4x4 viewProjection; float4 planes[6]; float3 eye; float pixelsPerEdge; float2 screen; float height, maximum; };
Texture2D<float> roughness;
SamplerState clamped;

struct Corner { float3 position : POSITION; float3 normal : NORMAL; float2 uv : TEXCOORD; };
struct Point { float3 position[3] : POSITION; float3 normal[2] : NORMAL; float2 uv : TEXCOORD; float lod : LOD; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float3 centre : CENTRE; float4 bounds : BOUNDS; };

float3 control(Corner near, Corner far) {
    return (2 * near.position + far.position - dot(far.position - near.position, near.normal) * near.normal) / 3;
}
float2 onScreen(float3 p) { float4 clip = mul(float4(p, 1), viewProjection); return clip.xy / max(clip.w, 0.01) * screen * 0.5; }
float3 curve(float3 a, float3 b, float3 c, float3 d, float t) {
    return lerp(lerp(lerp(a, b, t), lerp(b, c, t), t), lerp(lerp(b, c, t), lerp(c, d, t), t), t);
}
float edgeFactor(Point from, Point to) {
    float2 last = onScreen(from.position[0]);
    float pixels = 0, rough = 0;
    [unroll] for (int i = 1; i <= 6; i++) {
        float2 next = onScreen(curve(from.position[0], from.position[1], from.position[2], to.position[0], i / 6.0));
        pixels += distance(last, next);
        rough = max(rough, roughness.SampleLevel(clamped, lerp(from.uv, to.uv, (i - 0.5) / 6), min(from.lod, to.lod)));
        last = next;
    }
    float outline = 1 - abs(dot(from.normal[1], normalize(eye - (from.position[0] + to.position[0]) / 2)));
    return clamp(pixels / pixelsPerEdge * lerp(0.25, 1, saturate(rough + outline * outline)), 1, maximum);
}

Patch constants(const OutputPatch<Point, 3> points, InputPatch<Corner, 3> corners) {
    Patch patch;
    float3 onEdges = 0, onCorners = 0;
    bool3 facesAway;
    [unroll] for (uint i = 0; i < 3; i++) {
        onEdges += (points[i].position[1] + points[i].position[2]) / 6;
        onCorners += corners[i].position / 3;
        facesAway[i] = dot(corners[i].normal, normalize(corners[i].position - eye)) > 0.35;
        patch.edges[(i + 2) % 3] = edgeFactor(points[i], points[(i + 1) % 3]);
    }
    patch.centre = onEdges + (onEdges - onCorners) / 2;
    float radius = 0;
    for (uint p = 0; p < 3; p++)
        for (uint k = 0; k < 3; k++) radius = max(radius, distance(points[p].position[k], patch.centre));
    patch.bounds = float4(patch.centre, radius + height);
    bool hidden = all(facesAway);
    for (uint side = 0; side < 6; side++) hidden = hidden || dot(planes[side], float4(patch.centre, 1)) < -patch.bounds.w;
    patch.inside = (patch.edges[0] + patch.edges[1] + patch.edges[2]) / 3;
    if (hidden) patch.edges[0] = patch.edges[1] = patch.edges[2] = patch.inside = 0;
    return patch;
}

[domain("tri")] [partitioning("fractional_odd")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("constants")] [maxtessfactor(63.0)]
Point main(InputPatch<Corner, 3> corners, uint id : SV_OutputControlPointID) {
    Corner here = corners[id], next = corners[id < 2 ? id + 1 : 0];
    float3 edge = next.position - here.position, sum = here.normal + next.normal;
    Point o;
    o.position[0] = here.position;
    o.position[1] = control(here, next);
    o.position[2] = control(next, here);
    o.normal[0] = here.normal;
    o.normal[1] = normalize(sum - 2 * dot(edge, sum) / dot(edge, edge) * edge);
    o.uv = here.uv;
    o.lod = max(log2(distance(eye, here.position)) - 3, 0);
    return o;
}
