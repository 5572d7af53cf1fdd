// -T cs_5_0
StructuredBuffer<row_major float2x2> b;RWStructuredBuffer<float2> o;
[numthreads(1,1,1)]void main(){o[0]=b[0][0];}
