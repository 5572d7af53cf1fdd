// /T vs_3_0
const bool on[4] : register(b0);
float4 k : register(c0);
float f(float4 p, int i) { float r = 0; if (on[i]) { r = dot(p, k); } return r; }
float4 main(float4 p : POSITION) : POSITION { return float4(f(p, 0), f(p, 1), f(p, 2), f(p, 3)); }
