// /T ps_5_0
// Reflection holds the numbers of a matrix's initial value column by column.
float2x3 plain = { 1, 2, 3, 4, 5, 6 };
row_major float3x2 rows[2] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 };
struct Pair { float first; int2x2 second; };
Pair pair = { 1, 2, 3, 4, 5 };
float4 main() : SV_Target { return plain._12 + rows[1]._21 + pair.second._21; }
