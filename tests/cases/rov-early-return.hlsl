// -T ps_5_1
RasterizerOrderedTexture2D<uint> r : register(u1);
float4 main(float4 p : SV_Position) : SV_Target { uint v = r[p.xy]; [branch] if (v > 3) return 0; r[p.xy] = v + 1; return 1; }
