// -T gs_5_0
struct Vertex { float4 position : SV_Position; float4 a[7] : A; };
struct Copy { float4 position : P; float4 a[7] : A; };
[maxvertexcount(32)] void main(point Vertex input[1], inout PointStream<Vertex> first, inout PointStream<Copy> second)
{
    first.Append(input[0]);
    second.Append((Copy)input[0]);
}
