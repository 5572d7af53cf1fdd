// -T vs_3_0
struct S { float4 a : POSITION, b : TEXCOORD; };
S main() { S s; s.a = 1; return s; }
