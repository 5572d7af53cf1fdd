// /T ps_4_0
void fill(out float a[2], out float b[2], uniform bool both) { a[0] = 1; a[1] = 2; if (both) { b[0] = 3; b[1] = 4; } }
float4 main() : SV_Target { float a[2], b[2]; fill(a, b, false); return a[0] + a[1]; }
