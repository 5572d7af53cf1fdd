// -T gs_4_0
struct Vertex { float4 position : SV_Position; };
[maxvertexcount(2)] void main(point Vertex input[1], inout LineStream<Vertex> stream)
{
    stream.Append(input[0]);
    input[0].position.x += 1;
    stream.Append(input[0]);
    stream.RestartStrip();
}
