// -T vs_3_0
struct V { float4 p : POSITION; float4 w : POSITION1; float4 c2 : COLOR2; float d : DEPTH1; float4 t : TEXCOORD10; };
V main(float4 p : POSITION) { V o; o.p = p; o.w = p; o.c2 = p; o.d = p.z; o.t = p; return o; }
