// /T ps_2_0
float4 main(float4 v : TEXCOORD) : SV_Target {
float4 r = v;
r = lerp(v, v.yyxz, float4(1, -2, 0.75, 3));
r = ((float4)dot(r, (float4)2) + (float4)(int4)(r));
return r; }
