// /T ps_5_1
// What is not used keeps no register free, and free globals follow the last that is placed.
Texture2D unused[2] : register(t0);
Texture2D picture;
float4 free;
float4 far : register(c3);
float4 near : register(c1);
cbuffer Mixed { float scale; Buffer<float> other : register(vs, t8); };
float4 main() : SV_Target { return picture.Load(0) * scale + free; }
