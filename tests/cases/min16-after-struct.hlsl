// -T ps_5_0
struct Mixed { float a; min16float b; };
cbuffer Frame { Mixed first; float after_first; Mixed second[2]; min16float after_second; };
float4 main() : SV_Target { return after_first + after_second; }
