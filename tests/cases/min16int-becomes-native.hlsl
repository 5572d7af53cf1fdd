// -T vs_6_0 -E vs
struct V { float4 p : SV_Position; min16float4 c : COLOR; };
V vs(float4 p : POSITION, min16uint i : INDEX) { V o; o.p = p; o.c = (min16float4)p * (min16float)(i + 1); return o; }
float4 ps(V v) : SV_Target { return v.c; }
