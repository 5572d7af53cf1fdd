// /T ps_3_0
// A whole power takes a negative base.
float4 main(float4 v : TEXCOORD) : COLOR { return float4(pow(v.y, 7), pow(v.x, -1), pow(v.z, 2), 0); }
