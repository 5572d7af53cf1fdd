// -T vs_5_0 -E main
// A crowd: morph targets, dual quaternion skinning, wind, and light for each vertex.
#define MORPHS 8
#define CASCADES 4
struct DualQuaternion { float4 real, dual; };
struct Instance { float3x4 world; float4 tint; uint firstBone, firstMorph; float phase, stiffness; };
struct Morph { float3 position; float3 normal; };
struct Lamp { float3 position; float radius; float3 colour; float cone; float3 direction; float softness; };

cbuffer Frame : register(b0) {
    float4x4 viewProjection, lastViewProjection, cascades[CASCADES];
    float4 harmonics[9];
    float3 eye; float time;
    float3 wind; float lastTime;
    float4 fog;
    Lamp lamps[6];
    uint lampCount, vertexCount;
};
StructuredBuffer<Instance> instances : register(t0);
StructuredBuffer<DualQuaternion> bones : register(t1);
StructuredBuffer<DualQuaternion> lastBones : register(t2);
StructuredBuffer<Morph> morphs : register(t3);
Buffer<float> morphWeights : register(t4);
Texture2D<float2> gusts : register(t5);
SamplerState wrapping : register(s0);

struct Vertex {
    float3 position : POSITION; float3 normal : NORMAL; float4 tangent : TANGENT; float2 uv : TEXCOORD;
    uint4 joints[2] : BLENDINDICES; float4 weights[2] : BLENDWEIGHT; float4 bend : COLOR;
};
struct Shaded {
    float4 position : SV_Position; float4 lastPosition : LAST; float2 uv : TEXCOORD; float fog : FOG;
    float3x3 basis : BASIS; float3 shadow[CASCADES] : SHADOW; float4 light : COLOR; float clip : SV_ClipDistance;
};

float3 rotate(float4 q, float3 v) { return v + 2 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }
float3 transform(DualQuaternion q, float3 v) {
    return rotate(q.real, v) + 2 * (q.real.w * q.dual.xyz - q.dual.w * q.real.xyz + cross(q.real.xyz, q.dual.xyz));
}
DualQuaternion blend(StructuredBuffer<DualQuaternion> pose, uint first, Vertex v) {
    DualQuaternion sum = (DualQuaternion)0;
    float4 pivot = pose[first + v.joints[0].x].real;
    [unroll] for (int i = 0; i < 8; i++) {
        DualQuaternion bone = pose[first + v.joints[i / 4][i % 4]];
        float weight = v.weights[i >> 2][i & 3] * (dot(pivot, bone.real) < 0 ? -1 : 1);
        sum.real += bone.real * weight;
        sum.dual += bone.dual * weight;
    }
    float size = length(sum.real);
    sum.real /= size;
    sum.dual /= size;
    return sum;
}
float4 smoothTriangle(float4 x) { x = abs(frac(x + 0.5) * 2 - 1); return x * x * (3 - 2 * x); }
float3 sway(float3 position, float3 normal, float4 bend, Instance it, float now) {
    float2 gust = gusts.SampleLevel(wrapping, position.xz * 0.01 - wind.xz * now * 0.05, 0);
    float4 waves = smoothTriangle(frac((now + it.phase + float2(dot(position, 1), bend.y)).xxyy * float4(1.975, 0.793, 0.375, 0.193)));
    float2 sums = waves.xz + waves.yw;
    float height = bend.w / max(it.stiffness, 0.01) + 1;
    height = height * height * height * height - height * height;
    return position + sums.x * bend.x * normal * 0.1 + float3(gust.x, sums.y * bend.z, gust.y) * wind * height;
}
float3 ambient(float3 n) {
    const float basis[9] = {
        0.282095, 0.488603 * n.y, 0.488603 * n.z, 0.488603 * n.x, 1.092548 * n.x * n.y, 1.092548 * n.y * n.z,
        0.315392 * (3 * n.z * n.z - 1), 1.092548 * n.x * n.z, 0.546274 * (n.x * n.x - n.y * n.y)
    };
    float3 sum = 0;
    for (int i = 0; i < 9; ++i) sum += harmonics[i].rgb * basis[i];
    return max(sum, 0);
}

Shaded main(Vertex v, uint vertex : SV_VertexID, uint instance : SV_InstanceID) {
    Instance it = instances[instance];
    [unroll] for (uint m = 0; m < MORPHS; m++) {
        float weight = morphWeights[it.firstMorph + m];
        [branch] if (abs(weight) > 1e-3) {
            Morph morph = morphs[m * vertexCount + vertex];
            v.position += morph.position * weight;
            v.normal += morph.normal * weight;
        }
    }
    DualQuaternion pose = blend(bones, it.firstBone, v), lastPose = blend(lastBones, it.firstBone, v);
    float3 normal = normalize(mul((float3x3)it.world, rotate(pose.real, v.normal)));
    float3 tangent = normalize(mul((float3x3)it.world, rotate(pose.real, v.tangent.xyz)));
    float3 world = sway(mul(it.world, float4(transform(pose, v.position), 1)), normal, v.bend, it, time);
    float3 last = sway(mul(it.world, float4(transform(lastPose, v.position), 1)), normal, v.bend, it, lastTime);

    Shaded o;
    o.position = mul(viewProjection, float4(world, 1));
    o.lastPosition = mul(lastViewProjection, float4(last, 1));
    o.uv = v.uv;
    o.basis = float3x3(tangent, cross(normal, tangent) * v.tangent.w, normal);
    for (int c = 0; c < CASCADES; c++) o.shadow[c] = mul(cascades[c], float4(world + normal * 0.02 * (c + 1), 1)).xyz;
    o.light = float4(ambient(normal), 1);
    for (uint l = 0; l < lampCount; l++) {
        float3 to = lamps[l].position - world;
        float reach = saturate(1 - pow(length(to) / lamps[l].radius, 4));
        if (reach == 0) continue;
        float cone = smoothstep(lamps[l].cone, lamps[l].cone + lamps[l].softness, dot(normalize(-to), lamps[l].direction));
        o.light.rgb += lamps[l].colour * saturate(dot(normal, normalize(to))) * reach * reach * cone / (dot(to, to) + 1);
    }
    o.light *= it.tint;
    float rise = (world.y - eye.y) * fog.y;
    o.fog = exp(-fog.x * distance(world, eye) * exp(-fog.y * eye.y) * (abs(rise) > 0.01 ? (1 - exp(-rise)) / rise : 1));
    o.clip = world.y - fog.w;
    return o;
}
