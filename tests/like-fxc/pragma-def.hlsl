// /T vs_2_0
// The pragma keeps its register.
#pragma def (vs, c0, 0.0f, 1.0f, 2.0f, 0.5f)
float4 k;
float4 main(float3 p : POSITION) : POSITION { return float4(p, 1) * k; }
