// The shaders of d3d12.c.
cbuffer Constants : register(b0) { uint scale; float shade; };
Buffer<uint> numbers : register(t1);
RWStructuredBuffer<uint> counted : register(u2);
RWByteAddressBuffer results : register(u0);

[numthreads(4, 1, 1)]
void compute(uint id : SV_DispatchThreadID)
{
    results.Store(4 * id, scale * numbers[id] + id);
    counted[counted.IncrementCounter()] = 7;
}

struct Vertex { float4 position : SV_Position; float2 place : PLACE; };

Vertex vertex(uint id : SV_VertexID)
{
    Vertex corner;
    corner.place = float2(id & 1, id >> 1) * 2;
    corner.position = float4(corner.place * float2(2, -2) + float2(-1, 1), 0, 1);
    return corner;
}

float4 pixel(Vertex input) : SV_Target
{
    if (input.position.x > 1 && input.position.y > 1)
        discard;
    return float4(input.place, shade, numbers[(uint)input.position.x]);
}
