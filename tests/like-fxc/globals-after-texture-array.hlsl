// /T ps_5_0
// An array of objects starts a row.
float a;
Texture2D t[2];
float b;
float4 main() : SV_Target { return a + b + t[1].Load(0); }
