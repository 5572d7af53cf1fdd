// /T ps_5_0
// A typedef keeps the order that holds where it stands.
#pragma pack_matrix(row_major)
typedef float2x2 Q;
#pragma pack_matrix(column_major)
Q b;
float4 main():SV_Target{return b[0].xyxy;}
