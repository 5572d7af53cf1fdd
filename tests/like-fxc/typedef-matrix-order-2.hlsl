// /T ps_5_0
// The same with the orders exchanged.
#pragma pack_matrix(column_major)
typedef float2x2 Q;
#pragma pack_matrix(row_major)
Q b;
float4 main():SV_Target{return b[0].xyxy;}
