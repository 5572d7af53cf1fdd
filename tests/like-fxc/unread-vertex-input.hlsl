// /T vs_2_0
float4 main(float4 at : POSITION, float4 bones : BONES, float id : SV_VertexID) : POSITION { return at; }
