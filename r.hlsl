// /T ps_5_1 
Buffer<float2> v5;
Buffer<float2> v6 : register(t0);
float4 main(float4 at : TEXCOORD) : SV_Target {
float4 sum = at; float dead;
sum += v5[at.x].y;
return sum; }
