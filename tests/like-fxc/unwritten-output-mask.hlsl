// /T vs_5_0
struct O { float4 p : SV_Position; float4 never : TEXCOORD7; };
O main(float4 p : POSITION) { O o; o.p = p; return o; }
