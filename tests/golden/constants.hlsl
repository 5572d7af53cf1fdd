// -T vs_4_0
cbuffer Frame : register(b2) { float3 offset; int step; float4 rows[4]; };
float4 main(uint vertex : SV_VertexID) : SV_Position { return rows[vertex] + float4(offset, step); }
