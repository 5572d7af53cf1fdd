// -T ms_6_5
struct Vertex { float4 position : SV_Position; };
[outputtopology("triangle")] [numthreads(3, 1, 1)]
void main(uint thread : SV_GroupIndex, out vertices Vertex corners[3], out indices uint3 triangles[1])
{
    SetMeshOutputCounts(3, 1);
    corners[thread].position = float4(thread, 0, 0, 1);
    triangles[0] = uint3(0, 1, 2);
}
