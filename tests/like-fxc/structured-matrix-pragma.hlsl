// /T cs_5_0
// No pragma reaches a matrix between angle brackets.
#pragma pack_matrix(row_major)
struct S{float2x2 m;};StructuredBuffer<float2x2> b;StructuredBuffer<S> c;RWStructuredBuffer<float4> o;
[numthreads(1,1,1)]void main(){o[0]=float4(b[0][0],c[0].m[0]);}
