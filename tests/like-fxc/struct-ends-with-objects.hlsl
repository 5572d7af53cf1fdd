// /T ps_5_0
struct Inner { float a; Texture2D pictures[2]; };
struct Outer { Inner inner; float b; };
struct Last { float c; Inner inner; };
Inner first;
float second;
Outer outer;
Last lasts[2];
float third;
float4 main() : SV_Target { return first.a + second + outer.b + lasts[1].c + third; }
