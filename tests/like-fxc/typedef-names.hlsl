// /T ps_5_0
// Reflection calls a struct by its typedef.
typedef struct { float a; Texture2D t; } Material;
struct Point { float2 at; };
typedef Point Corner;
Material material;
StructuredBuffer<Corner> corners;
float4 main() : SV_Target { return material.a + material.t.Load(0) + corners[0].at.x; }
