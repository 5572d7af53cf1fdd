// /T ps_4_0_level_9_3
// Level 9 has no shifts.
float4 main(float4 v : TEXCOORD) : SV_Target { return (uint4)abs(v) / 2 + (uint4)abs(v) % 4; }
